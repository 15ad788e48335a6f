-- Question: when did some nodes leave the project?
-- That is the first run without a node of the job that last ran it, else of any scheduled job. If it has a successor,
-- it is that node's first verdict.
with departed as (
    select
        unnest(from_json($place_ids, '["BIGINT"]')) as place_id,
        unnest(from_json($node_ids, '["INTEGER"]')) as node_id,
        unnest(from_json($sequences, '["BIGINT"]')) as sequence,
        unnest(from_json($successor_ids, '["INTEGER"]')) as successor_id
),

-- Elementary keeps no past manifests, so in its runs only the results can show that a node has left.
imported as (
    select sequence
    from _ledger.invocations
    where $wanted and results_file_id in (select file_id from _ledger.files where imported_from is not null)
),

runs as materialized (
    from _ledger.job_executions where $wanted and (has_manifest or sequence in (select sequence from imported))
),

-- Its job may have let it go long before it was removed.
removals as materialized (
    select departed.place_id, departed.node_id, departed.sequence, min(steps.sequence) as removed_sequence
    from departed
    left join (
        select place_id, sequence, node_id
        from _ledger.manifest_steps
        inner join _ledger.manifest_edits using (old_file_id, new_file_id)
        where $wanted and change = 'removed'
    ) as steps
        on steps.place_id = departed.place_id and steps.node_id = departed.node_id
            and steps.sequence > departed.sequence
    group by departed.place_id, departed.node_id, departed.sequence
),

leavings as materialized (
    select
        own.sequence,
        own.removed_sequence,
        coalesce(
            min(later.ended_at) filter (not own.is_a_merge and (later.name = own.name or later.job = own.job)),
            min(later.ended_at) filter (later.is_scheduled),
            min(later.ended_at)
        ) as left_at
    from (
        select distinct
            place_id, sequence, removed_sequence, coalesce(given_job, request) as name, job,
            not teaches_rhythm and role is distinct from 'retry' as is_a_merge
        from removals
        inner join (from _ledger.commands where $wanted) using (place_id, sequence)
    ) as own
    inner join runs as later
        on later.place_id = own.place_id and later.sequence >= coalesce(own.removed_sequence, own.sequence + 1)
    group by own.sequence, own.removed_sequence
),

-- It may have had others on the way to its last.
lines as (
    select place_id, successor_id, successor_id as node_id from departed
    union
    select place_id, successor_node_id, node_id
    from _ledger.absent_nodes
    where $wanted and successor_node_id in (select successor_id from departed)
),

successors as (
    select place_id, successor_id as node_id, sequence, ended_at
    from _ledger.verdicts
    inner join lines using (place_id, node_id)
    where $wanted
)

select
    departed.place_id,
    departed.node_id,
    case when any_value(successor_id) is null then any_value(left_at) else min(successors.ended_at) end as gone_at
from departed
inner join removals using (place_id, node_id, sequence)
inner join leavings
    on leavings.sequence = departed.sequence
        and leavings.removed_sequence is not distinct from removals.removed_sequence
left join successors
    on successors.place_id = departed.place_id
    and successors.node_id = departed.successor_id
    and successors.sequence > departed.sequence
group by departed.place_id, departed.node_id
having gone_at is not null;
