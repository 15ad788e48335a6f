-- Question: from when to when has each deadline and max_age been in force?
-- One row for each time that a promise was declared. `withdrawn_at` is null while it is in force.
-- Only a job that had a promise can withdraw it, unless the last to have it has no schedule.
create view _ledger.promises as
with lapsed as materialized (
    select distinct place_id, lacked_sequence, last_sequence
    from _ledger.promise_periods
    inner join _ledger.places using (place_id)
    where last_sequence < executed_sequence
),

runs as (
    select *, lag(sequence) over (partition by place_id, name order by sequence) as previous_sequence
    from _ledger.code_runs
    where place_id in (select place_id from lapsed)
),

since as (
    select
        lapsed.*,
        later.began_at,
        later.name = own.name or later.job = own.job as is_own,
        later.previous_sequence > lacked_sequence and later.previous_sequence <= last_sequence as had_it,
        -- A job that has begun since may be its own, reworded.
        later.previous_sequence is null as is_new,
        is_own or (later.is_scheduled and (had_it or is_new or not own.is_scheduled)) as can_withdraw
    from lapsed
    inner join runs as own on own.sequence = lapsed.last_sequence
    inner join runs as later on later.place_id = lapsed.place_id and later.sequence > lapsed.last_sequence
),

withdrawals as (
    select
        place_id,
        lacked_sequence,
        last_sequence,
        min(began_at) as first_lacking_at,
        min(began_at) filter (can_withdraw) as withdrawn_at
    from since
    group by place_id, lacked_sequence, last_sequence
),

-- Another job's vars may disable a model, which withdraws nothing.
switched_off as (
    select place_id, node_id, ready_by, max_age
    from _ledger.absent_nodes
    inner join _ledger.owners using (place_id, node_id)
    inner join _ledger.declarations using (definition_id)
    where not has_departed
),

-- The team chooses a promise when it first appears, and when a scheduled job that had gone without it takes it up again.
-- An old branch or a pinned job only brings it back.
periods as (
    select
        promise_periods.*,
        lead(declared_at) over in_order as next_declared_at,
        coalesce(scheduled.previous_sequence, 0) > lag(last_sequence, 1, -1) over in_order as is_chosen
    from _ledger.promise_periods
    left join (
        select place_id, began_at as declared_at, max(previous_sequence) as previous_sequence
        from runs
        where is_scheduled
        group by place_id, began_at
    ) as scheduled using (place_id, declared_at)
    window in_order as (partition by place_id, node_id, ready_by, max_age order by last_sequence)
),

ended as (
    select
        periods.*,
        case
            when withdrawn_at < next_declared_at then withdrawn_at
            when next_declared_at is not null then null
            when absent_nodes.has_departed then coalesce(withdrawn_at, first_lacking_at)
            when switched_off.node_id is null then withdrawn_at
        end as withdrawn_at
    from periods
    left join withdrawals using (place_id, lacked_sequence, last_sequence)
    left join _ledger.absent_nodes using (place_id, node_id)
    left join switched_off
        on switched_off.place_id = periods.place_id
        and switched_off.node_id = periods.node_id
        and coalesce(switched_off.ready_by = periods.ready_by, switched_off.max_age = periods.max_age)
),

-- A period that was not withdrawn lasts until the next one is.
lasting as (
    select
        * replace (min(withdrawn_at) over from_it_on as withdrawn_at),
        max(declared_at) filter (is_chosen) over up_to_it as chosen_at
    from ended
    window
        from_it_on as (partition by place_id, node_id, ready_by, max_age order by last_sequence desc),
        up_to_it as (partition by place_id, node_id, ready_by, max_age order by last_sequence)
)

select
    place_id, node_id, ready_by, ready_time, time_zone, weekdays, max_age, max_age_seconds, withdrawn_at,
    min(declared_at) as declared_at,
    -- Of two promises, the one that was chosen later wins.
    min(chosen_at) as chosen_at
from lasting
group by all;
