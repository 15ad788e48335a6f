-- Question: did last night succeed?
-- Key: invocation_id
create view main.job_runs as
with attempts as materialized (
    select
        attempts.*,
        run_summaries.* exclude (file_id, graph_file_id, critical_path),
        count(*) over job as attempt_count,
        max(attempts.sequence) over job = attempts.sequence as is_last
    from _ledger.attempts
    left join _ledger.run_summaries on run_summaries.file_id = attempts.results_file_id
    window job as (partition by attempts.job_id)
),

retried_nodes as (
    select attempts.job_id, outcomes.node_id, arg_max(outcomes.outcome, attempts.sequence) as outcome
    from attempts
    inner join _ledger.outcomes on outcomes.file_id = attempts.results_file_id
    left join _ledger.definitions using (definition_id)
    where attempts.attempt_count > 1
        and (outcomes.outcome <> 'skipped' or definitions.materialized is distinct from 'ephemeral')
    group by attempts.job_id, outcomes.node_id
),

-- Removing the broken node is one way to mend a run.
removed as (
    select attempts.job_id, edits.node_id
    from attempts
    inner join _ledger.edits using (invocation_id)
    where attempts.invocation_id <> attempts.job_id and edits.change = 'removed'
),

endings as (
    select job_id, succeeded_nodes, warned_nodes, failed_nodes, skipped_nodes, unknown_nodes
    from attempts
    where attempt_count = 1
    union all
    select
        job_id,
        count(*) filter (outcome in ('success', 'reused')),
        count(*) filter (outcome = 'warning'),
        count(*) filter (outcome = 'failure'),
        count(*) filter (outcome = 'skipped'),
        count(*) filter (outcome = 'unknown')
    from retried_nodes
    anti join removed using (job_id, node_id)
    group by job_id
),

options as (
    select
        file_id,
        position,
        flag,
        -- A list of words, or one word.
        case json_type(args, path)
            when 'ARRAY' then array_to_string(from_json(json_extract(args, path), '["varchar"]'), ' ')
            when 'VARCHAR' then json_extract_string(args, path)
        end as given
    from _ledger.files
    cross join (
        values
            (1, '$.select', '--select'),
            (2, '$.models', '--models'),
            (3, '$.selector', '--selector'),
            (4, '$.selector_name', '--selector'),
            (5, '$.exclude', '--exclude')
    ) as known (position, path, flag)
    where kind = 'run_results'
),

selections as (
    select file_id, string_agg(flag || ' ' || given, ' ' order by position) as selection
    from options
    where given <> ''
    group by file_id
)

select
    opening.project,
    opening.environment,
    opening.invocation_id,
    opening.command,
    opening.started_at,
    closing.finished_at,
    round(epoch(closing.finished_at - opening.started_at), 6) as duration_seconds,
    opening.attempt_count as attempts,
    case
        when opening.exit_code <> 0 or opening.failed_nodes > 0 then 'failure'
        when opening.warned_nodes + opening.skipped_nodes + opening.unknown_nodes > 0 then 'warning'
        else 'success'
    end as first_outcome,
    case
        when closing.exit_code <> 0 or endings.failed_nodes > 0 then 'failure'
        when endings.warned_nodes + endings.skipped_nodes + endings.unknown_nodes > 0 then 'warning'
        else 'success'
    end as final_outcome,
    case
        when opening.results_file_id is null then null
        when opening.manifest_file_id is not null then opening.omitted_nodes > 0
        when selections.selection is not null or opening.is_retry then true
        when opening.graph_file_id is not null then opening.omitted_nodes > 0
    end as is_partial,
    selections.selection,
    opening.is_full_refresh,
    endings.succeeded_nodes,
    endings.warned_nodes,
    endings.failed_nodes,
    endings.skipped_nodes,
    closing.exit_code,
    closing.invocation_id as last_invocation_id
from attempts as opening
inner join attempts as closing on closing.job_id = opening.invocation_id and closing.is_last
left join endings on endings.job_id = opening.invocation_id
left join selections on selections.file_id = opening.results_file_id
order by opening.project, opening.environment, opening.sequence desc;

comment on view main.job_runs is 'Did last night succeed? One row per execution, together with its retries.';
comment on column main.job_runs.invocation_id is 'The first attempt.';
comment on column main.job_runs.finished_at is 'When the last attempt finished (UTC).';
comment on column main.job_runs.duration_seconds is 'From the start of the first attempt to the end of the last, with the waits between.';
comment on column main.job_runs.attempts is '1, plus its retries.';
comment on column main.job_runs.first_outcome is 'How the first attempt ended: failure (a failed node, partial success or a non-zero exit code), warning (a warning, an unknown status, or a skip with no failure) or success.';
comment on column main.job_runs.final_outcome is 'The same after all attempts, by the last result of each node.';
comment on column main.job_runs.is_partial is 'It left out nodes that this command runs when nothing is selected; null if no file tells.';
comment on column main.job_runs.selection is 'Its --select, --selector and --exclude options, where dbt recorded them.';
comment on column main.job_runs.succeeded_nodes is 'The nodes that succeeded, passed or were reused in the end.';
comment on column main.job_runs.warned_nodes is 'The nodes that warned in the end.';
comment on column main.job_runs.failed_nodes is 'The nodes that failed in the end.';
comment on column main.job_runs.skipped_nodes is 'The nodes that were left skipped.';
comment on column main.job_runs.exit_code is 'The exit code of the last attempt, if dbt-ledger ran it.';
comment on column main.job_runs.last_invocation_id is 'The last attempt.';
