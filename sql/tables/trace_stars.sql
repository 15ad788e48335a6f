-- Question: which parents does each trace select with a star?
-- One row per trace and parent whose columns reach its output through `*`.
create table _ledger.trace_stars (
    trace_id integer,
    parent_unique_id varchar,
    -- In lower case: excluded, replaced or renamed on the way.
    hidden_names varchar[],
    -- Any column that the trace does not list can only come from this parent.
    is_catch_all boolean
);
