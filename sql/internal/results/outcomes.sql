-- Question: what does each result mean?
-- What each result means. One row per invocation and node with a result.
create view _ledger.outcomes as
select
    timeline.invocation_id,
    timeline.environment_id,
    timeline.project,
    timeline.environment,
    timeline.sequence,
    timeline.started_at,
    timeline.is_execution,
    timeline.is_full_refresh,
    timeline.manifest_file_id is null as is_borrowed,
    node_ids.unique_id,
    node_ids.resource_type,
    case
        when not timeline.is_execution then 'not_executed'
        when results.status = 'pass' then 'success'
        -- A test that ran says `pass`.
        when results.status = 'success' and node_ids.resource_type in ('test', 'unit_test') then 'not_executed'
        when results.status in ('success', 'skipped', 'reused') then results.status
        when results.status in ('error', 'fail', 'partial success', 'runtime error') then 'failure'
        when results.status = 'warn' then 'warning'
        when results.status = 'no-op' then 'not_executed'
        else 'unknown'
    end as outcome,
    coalesce(results.compile_started_at, results.execute_started_at) as node_started_at,
    coalesce(results.execute_completed_at, results.compile_completed_at) as node_completed_at,
    results.*
from _ledger.results
inner join _ledger.timeline on timeline.results_file_id = results.file_id
inner join _ledger.node_ids using (node_id);
