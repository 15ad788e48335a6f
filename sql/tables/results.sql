-- Question: what did dbt report of each node?
-- One row per result in a run_results.json.
create table _ledger.results (
    file_id integer,
    node_id integer,
    -- In the invocation's own or borrowed manifest. It spares views of results a join through the pages.
    definition_id integer,
    code_id integer,
    status varchar,
    thread_id varchar,
    execution_time double,
    compile_started_at timestamp,
    compile_completed_at timestamp,
    execute_started_at timestamp,
    execute_completed_at timestamp,
    other_timings json,
    failures bigint,
    message varchar,
    relation_name varchar,
    rows_affected bigint,
    bytes_processed bigint,
    bytes_billed bigint,
    slot_ms bigint,
    query_id varchar,
    adapter_response json,
    batch_results json,
    extra json
);
