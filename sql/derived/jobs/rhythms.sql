-- Question: when is each node and job due to run again?
-- One row per place and set of nodes that run together, and one per job, where their runs have a rhythm.
create table _ledger.rhythms (
    place_id bigint,
    -- Null on the row of a job itself.
    node_ids integer[],
    -- The job that runs them most often, and its command that does.
    job varchar,
    request varchar,
    last_sequence bigint,
    -- The last few of the invocations that it was learnt from.
    sequences bigint[],
    gap_seconds double,
    due_at timestamp,
    late_at timestamp
);
