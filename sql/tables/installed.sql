-- Question: which objects of the database are ours to replace?
-- The views, macros and derived tables that the loader installed, and may replace.
create table _ledger.installed (
    position integer,
    name varchar,
    kind varchar,
    subject varchar,
    comment varchar,
    -- For a derived table, a digest of all the SQL that fills it. An upgrade keeps the table while that is the same.
    stamp varchar
);
