-- Question: what does each public column mean?
-- The comment on each column of a public view. In DuckLake, which cannot comment on such columns, it is the only copy.
create table _ledger.column_comments (
    view_name varchar,
    column_name varchar,
    comment varchar
);
