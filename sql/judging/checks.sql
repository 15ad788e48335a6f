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

with_ends as (
    select place_id
    from _ledger.schedule_ends
    inner join _ledger.places using (project, environment, place)
    where job = $freshness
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
    place_id in (from with_ends)
from checks
group by place_id, node_id;
