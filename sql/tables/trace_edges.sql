-- Question: which columns does each trace read?
-- One row per use that a trace found of a parent's column.
create table _ledger.trace_edges (
    trace_id integer,
    parent_unique_id varchar,
    parent_column_name varchar,
    child_column_name varchar,
    -- value, filter, or mention: the SQL names the column, to no known effect.
    kind varchar,
    is_copy boolean
);
