-- Question: what did each freshness check find?
-- One row per result in a sources.json or freshness.json.
create table _ledger.freshness_results (
    file_id integer,
    node_id integer,
    status varchar,
    max_loaded_at timestamp,
    snapshotted_at timestamp,
    age_seconds double,
    warn_after_seconds double,
    error_after_seconds double,
    execution_time double,
    message varchar,
    criteria json,
    extra json using compression zstd
);
