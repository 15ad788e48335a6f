-- Question: how long did each node take on each day?
-- Each built node's days as JSON text, which the page parses only for the charts that it draws.
with timed_days as (
    select
        unique_id,
        started_at::date - date '1970-01-01' as day,
        coalesce(is_full_refresh, false) as is_full_refresh,
        median(execution_time) as seconds
    from main.model_builds
    where project = $project and environment = $environment and place = $place and started_at >= $since and execution_time is not null
    group by all
),

timed as (
    select
        unique_id,
        is_full_refresh,
        -- Three digits are as many as the page shows, and more would not compress.
        list_sort(list((day, round(seconds, case when seconds < 1 then 3 when seconds < 10 then 2 else 1 end)))) as points
    from timed_days
    group by all
),

troubled as (
    select
        unique_id,
        list_sort(list(distinct invocation_started_at::date - date '1970-01-01') filter (outcome = 'failure')) as failed_days,
        list_sort(list(distinct invocation_started_at::date - date '1970-01-01') filter (outcome = 'skipped')) as skipped_days
    from main.runs
    where project = $project and environment = $environment and place = $place and invocation_started_at >= $since
        and resource_type in ('model', 'seed', 'snapshot') and outcome in ('failure', 'skipped')
    group by unique_id
)

select
    unique_id,
    json_object(
        'days', coalesce([point[1] for point in builds.points], []),
        'seconds', coalesce([point[2] for point in builds.points], []),
        'refresh_days', coalesce([point[1] for point in refreshes.points], []),
        'refresh_seconds', coalesce([point[2] for point in refreshes.points], []),
        'failed_days', coalesce(failed_days, []),
        'skipped_days', coalesce(skipped_days, [])
    ) as json
from (from timed where not is_full_refresh) as builds
full join (from timed where is_full_refresh) as refreshes using (unique_id)
full join troubled using (unique_id)
semi join (
    select unique_id from main.current_nodes where project = $project and environment = $environment and place = $place
) as current_nodes using (unique_id)
order by unique_id
