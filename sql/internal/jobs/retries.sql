-- Question: which execution did each retry retry?
-- dbt does not record what a retry retried, so match its nodes with those that an earlier execution left unfinished.
-- One row per linked retry.
create view _ledger.retries as
with executions as materialized (
    select
        timeline.*,
        coalesce(run_summaries.result_count, 0) as result_count,
        run_summaries.failed_nodes + run_summaries.skipped_nodes as unfinished_count,
        -- dbt 2, and dbt called from Python, give no sign of a retry.
        not regexp_matches(coalesce(files.command_line, ''), '(^|\s)(build|run|test|seed|snapshot)(\s|$)') as is_unannounced
    from _ledger.timeline
    left join _ledger.run_summaries on run_summaries.file_id = timeline.results_file_id
    left join _ledger.files on files.file_id = timeline.results_file_id
    where timeline.is_execution
),

pairs as materialized (
    select
        retry.invocation_id,
        retry.results_file_id as retry_file_id,
        retry.is_retry,
        earlier.invocation_id as retried_invocation_id,
        earlier.results_file_id as earlier_file_id,
        earlier.sequence,
        earlier.finished_at > retry.started_at - interval 12 hours as is_recent
    from (select * from executions where is_retry or is_unannounced) as retry
    inner join (select * from executions where unfinished_count > 0) as earlier
        on earlier.environment_id = retry.environment_id
        and earlier.sequence < retry.sequence
        and earlier.finished_at > retry.started_at - to_hours(case when retry.is_retry then 96 else 12 end)
    where retry.command in (earlier.command, 'retry')
        and (retry.is_retry or retry.result_count <= least(earlier.unfinished_count, earlier.result_count - 1))
),

-- Hooks run on every attempt, and ephemeral models on none.
tried as materialized (
    select outcomes.file_id, outcomes.node_id, outcomes.outcome
    from _ledger.outcomes
    left join _ledger.definitions using (definition_id)
    where outcomes.file_id in (select unnest([retry_file_id, earlier_file_id]) from pairs)
        and outcomes.resource_type <> 'operation'
        and definitions.materialized is distinct from 'ephemeral'
),

sizes as (
    select file_id, count(*) as tried_count, count(*) filter (outcome in ('failure', 'skipped')) as unfinished_count
    from tried
    group by file_id
),

shared as (
    select pairs.*, count(*) as shared_count
    from pairs
    inner join tried as again on again.file_id = pairs.retry_file_id
    inner join tried as earlier on earlier.file_id = pairs.earlier_file_id and earlier.node_id = again.node_id
    where earlier.outcome in ('failure', 'skipped')
    group by all
),

matched as (
    select
        shared.invocation_id,
        shared.retried_invocation_id,
        shared.sequence,
        shared.shared_count = again.tried_count and shared.shared_count = earlier.unfinished_count and shared.is_recent
            as is_exact
    from shared
    inner join sizes as again on again.file_id = shared.retry_file_id
    inner join sizes as earlier on earlier.file_id = shared.earlier_file_id
    -- A declared retry need not match exactly: the fix may have removed a node, or the retry was cut short.
    where is_exact or (shared.is_retry and 2 * shared.shared_count > again.tried_count)
),

-- A retry that found nothing to do, or died, follows the execution just before it.
idle as (
    select invocation_id, lag(invocation_id) over (partition by environment_id order by sequence) as retried_invocation_id
    from executions
    qualify is_retry and result_count = 0 and retried_invocation_id is not null
)

select invocation_id, arg_max(retried_invocation_id, (is_exact, sequence)) as retried_invocation_id
from matched
group by invocation_id
union all
select * from idle;
