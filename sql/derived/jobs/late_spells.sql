-- Question: when was work late, that no longer is?
-- One row per place, ended spell and set of nodes that had it (see history/jobs/owing.py).
create table _ledger.late_spells (
    place_id bigint,
    node_ids integer[],
    -- These are as they stood in _ledger.rhythms.
    job varchar,
    has_given_job boolean,
    request varchar,
    last_sequence bigint,
    last_started_at timestamp,
    due_at timestamp,
    late_at timestamp,
    -- The end of the run that did the work, or when someone said that the schedule had ended.
    resolved_at timestamp,
    resolved_sequence bigint,
    -- ran, replaced or retired.
    ending varchar,
    -- The runs in which the job failed before the work was late. Until they were mended, they were the problem.
    failed_sequences bigint[],
    -- If not, it is a long gap between freshness checks, which was a problem only if their data grew too old.
    has_rhythm boolean
);
