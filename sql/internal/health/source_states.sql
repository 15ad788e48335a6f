-- Question: how does each source stand, by its checks?
-- One row per current place and source: each current one, and each that the code which last ran there still has.
create view _ledger.source_states as
with checks as not materialized (
    select invocations.place_id, invocations.invocation_id, invocations.sequence, invocations.started_at, freshness_results.*
    from _ledger.invocations
    inner join _ledger.freshness_results on freshness_results.file_id = invocations.sources_file_id
),

-- Checks within 15 minutes of each other are one check.
latest as (
    select place_id, max(sequence) filter (is_first) as first_sequence, max(started_at) as checked_at
    from (
        select
            *,
            coalesce(started_at - lag(finished_at) over (partition by place_id order by sequence) > interval 15 minutes, true)
                as is_first
        from _ledger.invocations
        where sources_file_id is not null
    )
    group by place_id
),

marks as materialized (
    select
        place_id,
        node_id,
        max(sequence) as sequence,
        max(sequence) filter (status = 'pass') as passed_sequence,
        max(sequence) filter (status = 'warn') as warned_sequence,
        max(started_at) filter (status = 'pass') as last_passed_at
    from checks
    group by place_id, node_id
),

streaks as (
    select
        place_id,
        node_id,
        min(checks.started_at) as stale_since,
        count(*) as consecutive_failures,
        min(checks.started_at) filter (checks.sequence > coalesce(marks.warned_sequence, 0)) as failing_since
    from checks
    inner join marks using (place_id, node_id)
    where checks.sequence > coalesce(marks.passed_sequence, 0)
    group by place_id, node_id
),

-- A branch may be parsed or compiled against production, so only code that ran can remove a source or its rule.
ran as (
    select place_id, max(sequence) as sequence, arg_max(manifest_file_id, sequence) as file_id
    from _ledger.invocations
    where manifest_file_id is not null and (is_execution or sources_file_id is not null)
        and place_id in (select place_id from _ledger.places where is_current)
    group by place_id
),

last_of_their_commands as (
    select place_id, max(sequence) as sequence, arg_max_null(invocations.manifest_file_id, sequence) as file_id
    from _ledger.invocations
    inner join _ledger.commands using (place_id, sequence)
    inner join _ledger.places using (place_id)
    where sources_file_id is not null and started_at > places.recent_since
    group by place_id, request, given_job
),

checkable as (
    select place_id, entries.node_id
    from last_of_their_commands
    inner join _ledger.entries_of('last_of_their_commands') as entries using (file_id)
    inner join _ledger.definitions using (definition_id)
    where definitions.resource_type = 'source' and definitions.is_enabled
),

ran_sources as (
    select ran.place_id, entries.node_id, max(entries.definition_id) as definition_id
    from ran
    inner join _ledger.entries_of('ran') as entries using (file_id)
    inner join _ledger.definitions using (definition_id)
    left join marks on marks.place_id = ran.place_id and marks.node_id = entries.node_id
    -- Another job's vars may disable a source, so it stays until the command that checked it goes on without it.
    where definitions.resource_type = 'source' and (
        definitions.is_enabled
        or marks.sequence in (select sequence from last_of_their_commands)
        or (ran.place_id, entries.node_id) in (select (place_id, node_id) from checkable)
    )
    group by ran.place_id, entries.node_id
),

sources as (
    select place_id, node_id, coalesce(ran_sources.definition_id, currents.definition_id) as definition_id
    from (
        select current_entries.* from _ledger.current_entries
        inner join _ledger.node_ids using (node_id)
        where resource_type = 'source'
    ) as currents
    full join ran_sources using (place_id, node_id)
),

rhythms as (
    select place_id, unnest(node_ids) as node_id, due_at, late_at from _ledger.rhythms where job = 'dbt source freshness'
)

select
    sources.place_id,
    sources.node_id,
    places.project,
    places.environment,
    places.place,
    node_ids.unique_id,
    coalesce(definitions.source_name, split_part(node_ids.unique_id, '.', 3)) as source_name,
    coalesce(definitions.name, node_ids.name) as name,
    definitions.file_path,
    owners.owner,
    -- A check shows that there was a rule, unless later code has none.
    coalesce(definitions.warn_after_seconds, definitions.error_after_seconds) is not null
        or coalesce(marks.sequence >= coalesce(ran.sequence, 0), false) as has_rule,
    -- dbt leaves out a source whose query fails. One that another job checks is missed only once it is due.
    marks.sequence is null
        or (marks.sequence < latest.first_sequence and coalesce(latest.checked_at > rhythms.due_at - interval 15 minutes, true))
        as is_left_out,
    checks.status,
    checks.started_at as checked_at,
    checks.max_loaded_at,
    checks.age_seconds,
    coalesce(definitions.warn_after_seconds, case when sources.definition_id is null then checks.warn_after_seconds end)
        as warn_after_seconds,
    coalesce(definitions.error_after_seconds, case when sources.definition_id is null then checks.error_after_seconds end)
        as error_after_seconds,
    streaks.stale_since,
    streaks.consecutive_failures,
    checks.started_at - coalesce(streaks.failing_since, streaks.stale_since) <= interval 15 minutes as is_new,
    marks.last_passed_at,
    checks.message,
    checks.invocation_id,
    rhythms.late_at
from sources
inner join _ledger.places on places.place_id = sources.place_id
inner join _ledger.node_ids on node_ids.node_id = sources.node_id
left join _ledger.definitions on definitions.definition_id = sources.definition_id
left join _ledger.owners on owners.place_id = sources.place_id and owners.node_id = sources.node_id
left join ran on ran.place_id = sources.place_id
left join latest on latest.place_id = sources.place_id
left join marks on marks.place_id = sources.place_id and marks.node_id = sources.node_id
left join checks on checks.sequence = marks.sequence and checks.node_id = sources.node_id
left join streaks on streaks.place_id = sources.place_id and streaks.node_id = sources.node_id
left join rhythms on rhythms.place_id = sources.place_id and rhythms.node_id = sources.node_id;
