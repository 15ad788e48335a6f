-- Question: which sources are stale, and since when?
-- Key: project, environment, unique_id
create view main.source_status as
with checks as not materialized (
    select invocations.environment_id, invocations.invocation_id, invocations.sequence, invocations.started_at, freshness_results.*
    from _ledger.invocations
    inner join _ledger.freshness_results on freshness_results.file_id = invocations.sources_file_id
),

latest as (
    select environment_id, max(sequence) as latest_sequence
    from _ledger.invocations
    where sources_file_id is not null
    group by environment_id
),

marks as (
    select
        environment_id,
        node_id,
        max(sequence) as sequence,
        max(sequence) filter (status = 'pass') as passed_sequence,
        max(started_at) filter (status = 'pass') as last_passed_at
    from checks
    group by environment_id, node_id
),

streaks as (
    select environment_id, node_id, min(checks.started_at) as stale_since, count(*) as consecutive_failures
    from checks
    inner join marks using (environment_id, node_id)
    where checks.sequence > coalesce(marks.passed_sequence, 0)
    group by environment_id, node_id
),

sources as (
    select
        nodes.*,
        marks.sequence,
        marks.last_passed_at,
        -- A check shows that there was a rule, unless a later manifest has none.
        coalesce(nodes.warn_after_seconds, nodes.error_after_seconds) is not null
            or marks.sequence >= coalesce(environments.manifest_sequence, 0) as has_rule
    from _ledger.current_definitions as nodes
    inner join _ledger.environments using (environment_id)
    left join marks using (environment_id, node_id)
    where nodes.resource_type = 'source'
)

select
    sources.project,
    sources.environment,
    sources.unique_id,
    coalesce(sources.source_name, split_part(sources.unique_id, '.', 3)) as source_name,
    sources.name,
    case
        when sources.has_rule and sources.sequence = latest.latest_sequence then checks.status
        when sources.has_rule then 'not checked'
    end as status,
    checks.status as last_status,
    checks.started_at as last_checked_at,
    checks.max_loaded_at,
    checks.age_seconds,
    coalesce(sources.warn_after_seconds, case when sources.definition_id is null then checks.warn_after_seconds end)
        as warn_after_seconds,
    coalesce(sources.error_after_seconds, case when sources.definition_id is null then checks.error_after_seconds end)
        as error_after_seconds,
    case when sources.has_rule then streaks.stale_since end as stale_since,
    case when sources.has_rule then streaks.consecutive_failures end as consecutive_failures,
    sources.last_passed_at,
    checks.message,
    sources.file_path,
    sources.owner,
    checks.invocation_id
from sources
left join latest using (environment_id)
left join checks using (environment_id, node_id, sequence)
left join streaks using (environment_id, node_id)
order by sources.project, sources.environment, stale_since nulls last, sources.unique_id;

comment on view main.source_status is 'Which sources are stale, and since when? One row per current source.';
comment on column main.source_status.status is 'pass, warn, error or runtime error in the latest freshness check; not checked if that left it out, as dbt does when the query fails; null if it has no freshness rule.';
comment on column main.source_status.last_status is 'Its status in the last check that had it.';
comment on column main.source_status.last_checked_at is 'The start (UTC) of that check.';
comment on column main.source_status.stale_since is 'The start (UTC) of the first check since it last passed; null if its last status is pass.';
comment on column main.source_status.consecutive_failures is 'Its checks since it last passed. One that left it out neither ends nor extends the streak.';
comment on column main.source_status.last_passed_at is 'The start (UTC) of the last check that it passed.';
comment on column main.source_status.invocation_id is 'The last check that had it.';
