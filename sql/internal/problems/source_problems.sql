-- Question: which sources are stale, or no longer known to be fresh?
-- One row per place and such source at `moment`, in the columns of node_problems.
create macro _ledger.source_problems(moment) as table
with checked as (
    select
        source_states.*,
        -- A check vouches for its data until the next is late or, with no rhythm, for 26 hours of the ledger's own time.
        case
            when places.state <> 'live' then null
            when source_states.late_at < moment then moment
            when source_states.late_at is null and places.latest_at > checked_at + interval 26 hours then places.latest_at
        end as lapsed_at
    from _ledger.source_states
    inner join _ledger.places using (place_id)
    where has_rule and places.is_judged and status is not null
),

sources as (
    select
        *,
        epoch(lapsed_at - max_loaded_at) as lapsed_seconds,
        status not in ('pass', 'warn') as is_error,
        not is_error and coalesce(lapsed_seconds > error_after_seconds, false) as has_lapsed_to_error,
        has_lapsed_to_error or (status = 'pass' and coalesce(lapsed_seconds > warn_after_seconds, false)) as has_lapsed,
        case when is_error or has_lapsed_to_error then error_after_seconds else warn_after_seconds end as limit_seconds,
        coalesce(' (limit ' || _ledger.duration(limit_seconds) || ')', '') as stated_limit
    from checked
)

select
    place_id,
    case when status = 'pass' and not has_lapsed then 'unchecked' else 'stale' end as kind,
    case when is_error or has_lapsed_to_error then 'failure' else 'warning' end as severity,
    node_id,
    coalesce(stale_since, checked_at) as since,
    unique_id as identity,
    has_lapsed or coalesce(is_new, true) as is_new,
    status,
    consecutive_failures,
    message,
    invocation_id,
    case when kind = 'stale' then [node_id] end as spoiled_ids,
    ['source ', _ledger.short_name(unique_id), case
        when has_lapsed then
            ': not checked since ' || _ledger.minute(checked_at) || ', and the data seen then is now too old' || stated_limit
        when status = 'pass' then ' is not in the latest freshness check; it last passed at ' || _ledger.minute(checked_at)
        else
            ': '
            || case
                when status not in ('warn', 'error') then 'its check could not run'
                when age_seconds is null then 'it is empty'
                else _ledger.duration(age_seconds) || ' old' || stated_limit
            end
            || ', since ' || _ledger.minute(stale_since)
            || case when is_left_out then ', last checked at ' || _ledger.minute(checked_at) else '' end
    end] as phrase
from sources
where status <> 'pass' or has_lapsed or is_left_out;
