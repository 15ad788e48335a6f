-- Question: what is broken or late at a given time, and whom does it hit?
-- One row per root cause, in the columns of node_problems, with the exposures below it.
-- Its CTEs are not marked `materialized`, which DuckDB does unasked: 1.4 would take half a minute to bind them.
create macro _ledger.causes_at(moment) as table
with recursive running as (
    select * from _ledger.running_definitions where resource_type not in ('test', 'unit_test') or definition_id in (
        select definition_id from _ledger.declarations
    )
),

found as (
    select * from _ledger.node_problems
    union all by name
    select * from _ledger.command_problems(moment)
    union all by name
    select * from _ledger.source_problems(moment)
),

graph as (
    select current_entries.place_id, current_entries.node_id, unique_id, resource_type, parent_node_ids
    from _ledger.current_entries
    inner join _ledger.definitions using (definition_id)
),

links as (
    select place_id, node_id, unnest(parent_node_ids) as parent_id from graph
),

overdue as (
    select scheduled.*
    from _ledger.scheduled_nodes as scheduled
    where scheduled.late_at < moment
        and (
            scheduled.resource_type <> 'source'
            or (place_id, node_id) in (select (place_id, node_id) from _ledger.source_states where has_rule)
        )
),

-- A scheduler that runs each node apart never starts those below a failure, so they have no skip to show for it.
held_up as (
    select place_id, unnest(spoiled_ids) as node_id, since
    from found
    where severity = 'failure' and kind <> 'failed_batches' and place_id in (select place_id from overdue)
    union
    select links.place_id, links.node_id, held_up.since
    from held_up
    inner join links on links.place_id = held_up.place_id and links.parent_id = held_up.node_id
),

-- What an open problem blocks is not also late.
explained as (
    select place_id, unnest(list_append(coalesce(blocked_ids, []), node_id)) as node_id
    from found
    where severity = 'failure' and kind <> 'failed_batches' and place_id in (select place_id from overdue)
    union
    select place_id, node_id
    from overdue
    inner join held_up using (place_id, node_id)
    -- The failure must be in its own job, and have begun by the time that it was due.
    where overdue.last_started_at < held_up.since and held_up.since < overdue.late_at
        and (overdue.place_id, overdue.job) in (
            select (commands.place_id, commands.job) from _ledger.commands inner join found using (invocation_id) where found.kind = 'failed'
        )
),

late as (
    select
        place_id,
        'late' as kind,
        case when bool_or(places.is_default_subject) then 'failure' else 'warning' end as severity,
        min(due_at) as since,
        'late ' || overdue.job as identity,
        true as is_new,
        -- A job that was given no name is called after its first command, which need not be the one that stopped.
        case when min(request) = max(request) and starts_with(overdue.job, 'dbt ') then min(request) else overdue.job end as job,
        arg_min(invocation_id, (due_at, last_sequence)) as invocation_id,
        list(node_id) as blocked_ids,
        list_filter(
            [
                _ledger.counted(nullif(count(*) filter (resource_type in ('model', 'snapshot')), 0), 'table'),
                _ledger.counted(nullif(count(*) filter (resource_type = 'test'), 0), 'test'),
                _ledger.counted(nullif(count(*) filter (resource_type = 'source'), 0), 'freshness check')
            ],
            lambda part: part is not null
        ) as parts,
        arg_min(last_started_at, (due_at, last_sequence)) as last_started_at
    from overdue
    anti join explained using (place_id, node_id)
    inner join _ledger.places using (place_id)
    group by place_id, overdue.job
),

causes as (
    select * from found
    union all by name
    select * from _ledger.deadline_problems('running', moment)
    union all by name
    select * from _ledger.volume_problems('running')
    union all by name
    select * from _ledger.declaration_problems('running')
    union all by name
    select
        * exclude (parts, last_started_at),
        [
            '', job,
            ': ' || array_to_string(parts, ' and ') || ' due at ' || _ledger.minute(since)
                || ', last run at ' || _ledger.minute(last_started_at)
        ] as phrase
    from late
),

exposed as (
    select place_id, node_id, unique_id from graph where resource_type = 'exposure' and place_id in (select place_id from causes)
),

exposure_bits as (
    from _ledger.number_bits('exposed')
),

-- An outage makes millions of these rows, so each has a number for its cause and not the names.
reached as (
    select cause, bit_or(below) as below
    from (
        select place_id, hash(place_id, identity) as cause, unnest(coalesce(spoiled_ids, []) || coalesce(blocked_ids, [])) as node_id
        from causes
    ) as affected
    inner join (
        from _ledger.sets_below('links', 'exposure_bits') union all select place_id, node_id, own from exposure_bits
    ) as audiences using (place_id, node_id)
    group by cause
),

hits as (
    select place_id, identity, list_sort(list(unique_id)) as exposure_unique_ids
    from (select distinct place_id, identity, hash(place_id, identity) as cause from causes)
    inner join reached using (cause)
    inner join exposure_bits using (place_id)
    where bit_count(below & own) > 0
    group by place_id, identity
)

select
    causes.* exclude (spoiled_ids),
    list_distinct(coalesce(causes.spoiled_ids, []) || [causes.node_id]) as subject_ids,
    hits.exposure_unique_ids
from causes
left join hits using (place_id, identity);
