-- Question: how does each current node stand?
-- node_status with ids: one row per environment and current node that dbt can run.
create view _ledger.node_states as
with standings as materialized (
    select * from _ledger.standings
),

verdicts as (
    select verdicts.*
    from _ledger.verdicts
    semi join standings on standings.node_id = verdicts.node_id and standings.verdict_sequence = verdicts.sequence
    -- Lets DuckDB pass over the nights that no verdict stands from.
    where verdicts.file_id in (
        select results_file_id from _ledger.invocations where sequence in (select verdict_sequence from standings)
    )
),

holes as (
    select environment_id, node_id, count(*) as failed_batches, min(failing_since) as batches_failing_since
    from _ledger.unbuilt_batches
    group by environment_id, node_id
)

select
    nodes.environment_id,
    nodes.node_id,
    nodes.project,
    nodes.environment,
    nodes.unique_id,
    nodes.resource_type,
    nodes.name,
    nodes.file_path,
    nodes.owner,
    nodes.parent_node_ids,
    nodes.tested_node_id,
    nodes.resource_type in ('test', 'unit_test') as is_test,
    verdicts.status,
    verdicts.outcome,
    verdicts.invocation_id,
    verdicts.started_at as verdict_at,
    verdicts.failures,
    verdicts.message,
    standings.success_sequence,
    standings.streak_sequences,
    streak_start.started_at as failing_since,
    succeeded.started_at as last_succeeded_at,
    standings.skipped_since,
    standings.skip_sequence,
    holes.failed_batches,
    holes.batches_failing_since
from _ledger.current_definitions as nodes
left join standings using (environment_id, node_id)
left join verdicts using (environment_id, node_id)
left join holes using (environment_id, node_id)
left join _ledger.invocations as streak_start on streak_start.sequence = standings.streak_sequences[1]
-- A model that warns was built; a test that warns did not pass.
left join _ledger.invocations as succeeded on succeeded.sequence = greatest(
    standings.success_sequence,
    case when nodes.resource_type not in ('test', 'unit_test') then standings.warning_sequence end
)
where nodes.resource_type in ('model', 'seed', 'snapshot', 'function', 'test', 'unit_test', 'operation')
    and nodes.materialized is distinct from 'ephemeral';
