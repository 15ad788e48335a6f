-- Question: what is wrong with nodes and sources now?
-- All that is wrong now, by root cause, with the nodes that it blocks and the exposures that it hits.
-- One row per environment, problem and cause. Skips that nothing explains have a null cause.
create view _ledger.problems as
with recursive states as materialized (
    select * from _ledger.node_states
    where outcome <> 'success' or skipped_since is not null or failed_batches > 0
),

graph as materialized (
    select environment_id, project, environment, node_id, unique_id, resource_type, name, file_path, owner, parent_node_ids
    from _ledger.current_definitions
),

judged as materialized (
    select
        environment_id,
        node_id as cause_node_id,
        case when outcome = 'failure' then 'failed' when failed_batches > 0 then 'failed_batches' else 'warned' end as problem,
        status,
        case when problem = 'failed_batches' then batches_failing_since else failing_since end as since,
        success_sequence,
        streak_sequences,
        len(streak_sequences) as consecutive_failures,
        case when is_test then failures else failed_batches end as failures,
        case when problem = 'failed_batches' then null else message end as message,
        invocation_id,
        case
            when problem = 'warned' then []
            when not is_test then [node_id]
            when tested_node_id is not null then [tested_node_id]
            else parent_node_ids
        end as spoiled_ids
    from states
    where outcome <> 'success' or failed_batches > 0
    union all by name
    select
        graph.environment_id,
        graph.node_id as cause_node_id,
        'stale' as problem,
        sources.last_status as status,
        sources.stale_since as since,
        sources.consecutive_failures,
        sources.message,
        sources.invocation_id,
        [graph.node_id] as spoiled_ids
    from main.source_status as sources
    inner join graph using (project, environment, unique_id)
    where sources.stale_since is not null
),

skips as (
    select
        states.environment_id,
        states.node_id,
        states.unique_id,
        states.is_test,
        states.skipped_since,
        invocations.invocation_id,
        invocations.sequence,
        skip_links.cause_node_id,
        judged.problem is not null as is_cause_failing
    from states
    inner join _ledger.invocations on invocations.sequence = states.skip_sequence
    inner join _ledger.skip_links on skip_links.file_id = invocations.results_file_id and skip_links.node_id = states.node_id
    left join judged
        on judged.environment_id = states.environment_id
        and judged.cause_node_id = skip_links.cause_node_id
        and judged.problem = 'failed'
    where states.resource_type <> 'operation'
    -- A cause that has been mended matters only to what nothing else blocks, and is not a test.
    qualify is_cause_failing
        or not (states.is_test or bool_or(is_cause_failing) over (partition by states.environment_id, states.node_id))
),

blocking as (
    select
        environment_id,
        cause_node_id,
        case when is_cause_failing then 'failed' else 'skipped' end as problem,
        min(skipped_since) as since,
        arg_max(invocation_id, sequence) as invocation_id,
        list(node_id) filter (not is_test) as blocked_ids,
        list_sort(list(unique_id)) as blocked_unique_ids
    from skips
    group by all
),

causes as materialized (
    select
        environment_id,
        cause_node_id,
        problem,
        judged.status,
        coalesce(judged.since, blocking.since) as since,
        judged.success_sequence,
        judged.streak_sequences,
        judged.consecutive_failures,
        judged.failures,
        judged.message,
        coalesce(judged.invocation_id, blocking.invocation_id) as invocation_id,
        coalesce(blocking.blocked_unique_ids, []) as blocked_unique_ids,
        coalesce(judged.spoiled_ids, []) || coalesce(blocking.blocked_ids, []) as affected_ids
    from judged
    full join blocking using (environment_id, cause_node_id, problem)
),

links as materialized (
    select environment_id, node_id, unnest(parent_node_ids) as parent_id
    from graph
    where resource_type not in ('test', 'unit_test') and environment_id in (select environment_id from causes)
),

-- Exposures are few, so walk up from them.
above as (
    select environment_id, unique_id as exposure_unique_id, node_id
    from graph
    where resource_type = 'exposure'
    union
    select above.environment_id, above.exposure_unique_id, links.parent_id
    from above
    inner join links using (environment_id, node_id)
),

hits as (
    select environment_id, cause_node_id, problem, list_sort(list(distinct above.exposure_unique_id)) as exposure_unique_ids
    from (select environment_id, cause_node_id, problem, unnest(affected_ids) as node_id from causes) as affected
    inner join above using (environment_id, node_id)
    group by environment_id, cause_node_id, problem
)

select
    environments.project,
    environments.environment,
    environments.latest_at,
    causes.* exclude (affected_ids),
    node_ids.unique_id,
    node_ids.resource_type,
    coalesce(graph.name, node_ids.name) as name,
    graph.parent_node_ids,
    graph.file_path,
    graph.owner,
    coalesce(hits.exposure_unique_ids, []) as exposure_unique_ids
from causes
inner join _ledger.environments on environments.environment_id = causes.environment_id
left join _ledger.node_ids on node_ids.node_id = causes.cause_node_id
left join graph on graph.environment_id = causes.environment_id and graph.node_id = causes.cause_node_id
left join hits
    on hits.environment_id = causes.environment_id
    and hits.cause_node_id is not distinct from causes.cause_node_id
    and hits.problem = causes.problem;
