-- Question: what did tracing each model's SQL find?
-- One row per trace of a model's SQL (see dbt_ledger.lineage). Those that no current model has are deleted.
create table _ledger.traces (
    trace_id integer,
    -- Sums up all that the trace depends on: the SQL, its tables' columns and the tracer's version.
    key uuid,
    status varchar,
    reason varchar,
    columns varchar[],
    is_complete boolean,
    unresolved_columns varchar[]
);
