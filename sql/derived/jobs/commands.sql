-- Question: which job run is each command part of, and did it run to its end?
-- One row per invocation that names its command or has an exit code (see history/jobs/endings.py).
create table _ledger.commands (
    invocation_id varchar,
    place_id bigint,
    sequence bigint,
    -- The command with its selection and the names of its vars. A retry has that of what it retries.
    -- A job that gains or loses a var keeps its request, and only its own request shows the change.
    request varchar,
    own_request varchar,
    -- The same as it was typed, if it was run through dbt-ledger. It differs where a script wraps dbt.
    typed_request varchar,
    -- The dbt command that would run it again, less its vars. Null for a script, and for one too long to quote.
    command_to_rerun varchar,
    selection varchar,
    -- False for a script, and for dbt 2: two runs with the same request may then select other nodes.
    states_selection boolean,
    -- The job that the user or the platform named.
    given_job varchar,
    run_id varchar,
    -- The first invocation of its job run, and that run's job. Null for a command that neither executed nor failed.
    job_run_id varchar,
    job_run_sequence bigint,
    job varchar,
    -- first, step (it runs other nodes), retry (dbt's) or repeat (the same request again).
    role varchar,
    -- False where the nodes that it runs depend on state, so that its runs say nothing of when they are due.
    teaches_rhythm boolean,
    -- It selects the nodes whose sources have new data.
    follows_sources boolean,
    -- The nodes that its last whole run had, and that it leaves out although the project still has them.
    dropped_node_ids integer[],
    -- It runs an earlier commit, and is no rollback. refresh.sql has the rule.
    is_step_back boolean,
    -- complete, died (a non-zero exit that no result explains), cut_short, or failed (a hook or an operation did).
    ending varchar,
    -- It is complete and no retry, so it ran all that its request selects.
    is_whole boolean,
    -- The hook or macro that failed.
    cause_node_id integer,
    -- For any ending but complete: the nodes that must run again, as far as they are known.
    owed_node_ids integer[],
    -- It did not run those nodes at all.
    has_left_nodes boolean,
    -- It is a retry that ran no node, and so no hook. It can end only the failure of another retry.
    is_empty_retry boolean,
    -- Its log breaks off. It counts as cut short, but may still be going (see _ledger.failed_commands).
    is_unended boolean,
    task varchar,
    -- Of its invocation, so that settling need not join the two.
    command varchar,
    exit_code integer,
    began_at timestamp,
    ended_at timestamp,
    executes boolean,
    has_manifest boolean,
    run_file_id integer,
    check_file_id integer,
    -- Where no selection is recorded, the number of results tells one job's runs from another's.
    run_size integer,
    check_size integer
);
