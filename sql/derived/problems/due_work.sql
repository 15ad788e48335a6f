-- Question: which nodes must run again, and when are they late?
-- One row per live place and set of nodes that are late together. history/problems/lateness.py has the rule.
create table _ledger.due_work (
    place_id bigint,
    -- late, by a rhythm, or too_old, by a max_age. Overdue rows with one identity are one problem.
    kind varchar,
    identity varchar,
    node_ids integer[],
    table_count integer,
    test_count integer,
    check_count integer,
    severity varchar,
    due_at timestamp,
    late_at timestamp,
    -- From this time on, a failure is shown in its place. The year 1 stands for always, and 9999 for never.
    explained_from timestamp,
    exposure_ids integer[],
    promised_age varchar,
    -- The job of their row of _ledger.rhythms, and what it is called: by the command that stopped, if it has no name.
    job varchar,
    name varchar,
    gap_seconds double,
    -- Their last run. For a max_age, the time is that of the oldest refresh.
    last_sequence bigint,
    last_invocation_id varchar,
    last_job_run_id varchar,
    last_started_at timestamp,
    -- Their command has run since, and left them out.
    has_gone_on_without boolean
);
