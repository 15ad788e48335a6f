-- Question: what was the last check of each source of some places, and what is its streak?
-- The columns after place_id are those of a Check (see history/problems/sources.py).
with checks as (
    select
        *,
        status <> 'pass' as is_stale,
        sequence > coalesce(max(sequence) filter (status = 'warn') over (partition by place_id, node_id), 0)
            as is_after_warnings
    from _ledger.standing_checks
    where $wanted
),

ends as (
    select place_id, max(ended_at) as ended_at, max(ended_at) < max(pruned_before) as is_pruned
    from _ledger.schedule_ends
    inner join _ledger.places using (project, environment, place)
    left join _ledger.pruned_until using (project, environment)
    where job = $freshness
    group by place_id
),

since_ending as (
    select place_id, node_id, count(distinct started_at::date) as day_count
    from (from _ledger.invocations where $wanted)
    inner join ends using (place_id)
    inner join _ledger.freshness_results on freshness_results.file_id = sources_file_id
    where started_at > ends.ended_at
    group by place_id, node_id
),

paused as (
    select place_id, list([starts_at, ends_at]) as times
    from _ledger.place_pauses
    where $wanted and coalesce(job = $freshness, true)
    group by place_id
)

select
    place_id,
    node_id,
    max(sequence),
    max(started_at),
    arg_max_null(status, sequence),
    arg_max_null(max_loaded_at, sequence),
    arg_max_null(age_seconds, sequence),
    arg_max_null(warn_after_seconds, sequence),
    arg_max_null(error_after_seconds, sequence),
    arg_max_null(message, sequence),
    max(started_at) filter (not is_stale),
    nullif(count(*) filter (is_stale), 0),
    min(started_at) filter (is_stale),
    min(started_at) filter (is_stale and is_after_warnings),
    case
        -- The checks that showed that they had resumed may have been pruned.
        when bool_or(is_pruned and day_count > 0) then null
        when max(ends.ended_at) is not null then coalesce(max(day_count), 0)
    end,
    any_value(paused.times)
from checks
left join ends using (place_id)
left join paused using (place_id)
left join since_ending using (place_id, node_id)
group by place_id, node_id;
