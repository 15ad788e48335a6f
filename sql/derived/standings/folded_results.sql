-- Question: which executions are in standing_results?
-- One row per such execution, as it was then.
create table _ledger.folded_results (
    place_id bigint,
    sequence bigint,
    file_id integer,
    graph_file_id integer
);
