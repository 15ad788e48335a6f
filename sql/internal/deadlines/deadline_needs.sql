-- Question: which tables did each deadline need on each day, and when were they refreshed for it?
-- `declared` names a relation of _ledger.deadline_nodes, and `graph` one of _ledger.running_definitions.
-- One row per place, deadline, table and day, of the `day_count` up to `moment`. `ready_at` is null while it waits.
create macro _ledger.deadline_needs(declared, graph, moment, day_count) as table
with recursive rules as materialized (
    select place_id, ready_by, ready_time, time_zone, weekdays, min(declared_at) as declared_at,
        max(until_at) as until_at
    from (select *, least(withdrawn_at, moment) as until_at from query_table(declared))
    group by place_id, ready_by, ready_time, time_zone, weekdays
),

days as materialized (
    select place_id, ready_by, day, opens_at, due_at, 7 / len(weekdays) as days_apart,
        due_at = max(due_at) over (partition by place_id, ready_by) as is_latest
    from (
        select *, _ledger.from_local(day::timestamp, time_zone) as opens_at, _ledger.from_local(day + ready_time, time_zone) as due_at
        from (
            select *, unnest(generate_series(
                greatest(declared_at::date, moment::date - day_count) - 1, until_at::date + 1, interval 1 day
            ))::date as day
            from rules
        )
    )
    where list_contains(weekdays, isodow(day)::integer) and due_at between declared_at and until_at
),

above as (
    select place_id, ready_by, node_id from query_table(declared)
    union
    select above.place_id, above.ready_by, unnest(nodes.parent_node_ids)
    from above
    inner join query_table(graph) as nodes using (place_id, node_id)
),

tables as materialized (
    select above.* from above inner join query_table(graph) as nodes using (place_id, node_id) where nodes.is_table
),

runs as (
    select
        rules.place_id, rules.ready_by, commands.sequence, opening.started_at as run_at,
        _ledger.to_local(opening.started_at, time_zone) as local_at,
        local_at::time < ready_time as is_morning,
        local_at >= local_at::date + ready_time + interval 12 hours as is_evening
    from rules
    inner join _ledger.commands using (place_id)
    inner join _ledger.invocations as opening on opening.invocation_id = commands.job_run_id
    where opening.started_at::date > moment::date - day_count - 70
),

-- Apart, so that no other node's results are read.
reports as materialized (
    select place_id, sequence, node_id, ended_at, outcome in ('success', 'warning', 'reused') as is_refresh
    from _ledger.outcomes
    where is_execution and node_id in (select node_id from tables) and sequence >= (select min(sequence) from runs)
),

tries as materialized (
    select runs.*, reports.node_id, reports.ended_at, reports.is_refresh
    from runs
    inner join reports using (place_id, sequence)
    semi join tables using (place_id, ready_by, node_id)
),

-- A build is for the day on which it ends. That of a table which is usually built in the evening is for the next.
tried_days as materialized (
    select place_id, ready_by, node_id, day, min(ended_at) filter (is_refresh) as ready_at
    from (
        select
            *,
            case
                when is_evening and count(distinct local_at::date) filter (is_evening) over fortnight
                    > 2 * count(distinct local_at::date) filter (is_morning) over fortnight then local_at::date + 1
                else (ended_at + (local_at - run_at))::date
            end as day
        from tries
        window fortnight as (partition by place_id, ready_by, node_id order by local_at range interval 14 days preceding)
    )
    group by place_id, ready_by, node_id, day
),

-- Failures and skips count here, or an outage would make a table seem to be built seldom.
habits as (
    select *, median(gap) over latest_gaps as usual_gap, count(gap) over latest_gaps as gap_count,
        list(day) over (by_table rows 14 preceding) as recent_days
    from (select *, day - lag(day) over (partition by place_id, ready_by, node_id order by day) as gap from tried_days)
    window by_table as (partition by place_id, ready_by, node_id order by day), latest_gaps as (by_table rows 4 preceding)
),

candidates as (
    select
        days.*,
        tables.node_id,
        coalesce(first_tries.tried_at < days.due_at, false) as was_tried,
        coalesce(days.due_at between own.declared_at and coalesce(own.withdrawn_at, moment), false)
            and (was_tried or own.declared_at < days.opens_at) as is_own
    from days
    inner join tables using (place_id, ready_by)
    left join (select place_id, ready_by, node_id, min(ended_at) as tried_at from tries group by all) as first_tries
        using (place_id, ready_by, node_id)
    left join query_table(declared) as own using (place_id, ready_by, node_id)
),

-- An asof join would say this more briefly, but DuckDB may run one as a loop over every pair of rows.
timeline as (
    select
        place_id, ready_by, node_id, day,
        last_value(ready_at ignore nulls) over (by_node order by day desc) as next_ready_at,
        last_value(ready_at ignore nulls) over (by_node order by day rows between unbounded preceding and 1 preceding)
            as previously_ready_at,
        last_value(case when tried_days.node_id is not null then day end ignore nulls) over (by_node order by day) as tried_day
    from (select place_id, ready_by, day, node_id from days inner join tables using (place_id, ready_by)) as wanted
    full join tried_days using (place_id, ready_by, node_id, day)
    window by_node as (partition by place_id, ready_by, node_id)
)

select
    candidates.place_id, candidates.ready_by, candidates.day, candidates.due_at, candidates.is_latest, candidates.node_id,
    timeline.next_ready_at as ready_at,
    timeline.previously_ready_at,
    candidates.day - habits.day between 1 and 6
        and not list_has_any(habits.recent_days, [candidates.day - 7, candidates.day - 14])
        and list_min(habits.recent_days) < candidates.day - case when isodow(candidates.day) > 5 then 7 else 14 end as rests
from candidates
inner join timeline using (place_id, ready_by, node_id, day)
left join habits
    on habits.place_id = candidates.place_id and habits.ready_by = candidates.ready_by and habits.node_id = candidates.node_id
    and habits.day = timeline.tried_day
-- A daily deadline does not wait for a monthly table above it, nor for long for one that was built once or twice,
-- nor for one that rests on this day of the week.
qualify is_own or was_tried and (
    coalesce(habits.day = candidates.day, true)
    or coalesce(habits.usual_gap, 0) <= greatest(
        days_apart, min(coalesce(habits.usual_gap, 0)) over (partition by candidates.place_id, candidates.ready_by, candidates.day)
    )
    and (habits.gap_count >= 2 or candidates.day - habits.day <= 7)
    and not coalesce(rests and not bool_and(rests) over (partition by candidates.place_id, candidates.ready_by, candidates.day), false)
);
