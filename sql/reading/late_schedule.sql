-- Question: by which schedule is a job late, has it stopped altogether, and which places have that schedule?
-- A place that has taken over from another may yet turn out to be a trial, so that other gets a copy.
with source as (
    select node_id from _ledger.node_ids where unique_id = $identity
),

by_rhythm as (
    select job, min(gap_seconds) as gap_seconds, min(due_at) as due_at
    from _ledger.due_work
    where place_id = $place_id and late_at < $now and (
        identity = $identity
        -- Late checks are shown as the sources that have lapsed for want of them.
        or (kind = 'late' and job = $freshness and explained_from <= $now and list_contains(node_ids, (from source)))
    )
    group by job
),

overdue as (
    from by_rhythm
    union all
    -- Checks may have no rhythm.
    select $freshness, epoch($default_max_age), lapses_at
    from _ledger.source_states
    where place_id = $place_id and node_id = (from source) and lapses_at <= $now and not exists (from by_rhythm)
)

select
    project,
    environment,
    place,
    place_id,
    job,
    gap_seconds,
    -- All checks have one name, whichever jobs make them.
    job <> $freshness and not exists (
        from _ledger.commands
        where commands.place_id = $place_id and began_at between overdue.due_at and $now and commands.job = overdue.job
    ) as is_whole_job,
    place_id <> $place_id as is_copy
from overdue
cross join (from _ledger.places where $place_id in (place_id, heir_id));
