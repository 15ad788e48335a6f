-- Question: which jobs are late at a given time, and which nodes older than they may be?
-- One row per place and job or max_age with overdue work, in the columns of problems_found_at.
create macro _ledger.late_jobs(moment) as table
with overdue as (
    select
        place_id,
        kind,
        identity,
        case when min(name) = max(name) then min(name) else coalesce(min(job), min(name)) end as called,
        any_value(severity) as severity,
        any_value(promised_age) as age,
        bool_and(has_gone_on_without) as has_gone_on_without,
        min(due_at) as since,
        min(late_at) as opened_at,
        arg_min(
            struct_pack(last_invocation_id, last_job_run_id, last_started_at, node_id := node_ids[1]),
            (due_at, last_sequence, node_ids[1])
        ) as first,
        list_distinct(flatten(list(node_ids))) as blocked_ids,
        list_distinct(flatten(list(exposure_ids))) as exposure_ids,
        concat_ws(
            ' and ',
            _ledger.counted(nullif(sum(table_count), 0), 'table'),
            _ledger.counted(nullif(sum(test_count), 0), 'test'),
            _ledger.counted(nullif(sum(check_count), 0), 'freshness check')
        ) as work
    from _ledger.due_work
    where late_at < moment and moment < explained_from
    group by place_id, kind, identity
)

select
    place_id,
    kind,
    severity,
    identity,
    since,
    opened_at,
    true as is_new,
    node_ids.node_id,
    called as job,
    called as job_as_name,
    first.last_invocation_id as invocation_id,
    first.last_job_run_id as job_run_id,
    blocked_ids,
    exposure_ids,
    case
        when age is null then [
            '', called,
            ': ' || work || ' due at ' || _ledger.minute(since)
                || ', last run at ' || _ledger.minute(first.last_started_at)
                || case when has_gone_on_without then ', and left out of its runs since' else '' end
        ]
        else [
            resource_type || ' ', _ledger.short_name(unique_id),
            concat(
                ' and ' || nullif(len(blocked_ids) - 1, 0) || ' more', ': older than the max_age of ', age,
                coalesce(', last refreshed at ' || _ledger.minute(first.last_started_at), ', and never built')
            )
        ]
    end as phrase
from overdue
left join _ledger.node_ids on node_ids.node_id = case when age is not null then first.node_id end;
