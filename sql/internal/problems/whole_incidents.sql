-- Question: what has gone wrong in each place, and how did it end?
-- One row per incident that had opened by now. Those that `problems` lists are open, and no others.
create view _ledger.whole_incidents as
with open_now as materialized (
    select
        place_id, kind, severity, identity, node_id, since, exposure_ids,
        -- Only a late or dead job is named after its job. A node's failure is named after the node.
        job_as_name as job,
        case
            when is_past then clock.now
            -- Until then, the failure that caused the skips was the problem.
            when kind = 'skipped' then greatest(since, least(last_seen_at, clock.now))
            else coalesce(found.opened_at, since)
        end as opened_at,
        true as is_open
    from _ledger.problems_found_at((select now from _ledger.clock), null::interval) as found
    inner join _ledger.places using (place_id)
    cross join _ledger.clock
    where kind in (select kind from _ledger.problem_kinds where past_words is not null)
),

pieces as materialized (
    select
        all_pieces.* replace (
            least(coalesce(resolved_at, greatest(opened_at, last_seen_at), judged_until), judged_until, clock.now)
                as resolved_at
        ),
        case when coalesce(resolved_at > judged_until, judged_until is not null) then judged_until end as lapsed_at
    from _ledger.all_pieces
    inner join _ledger.places using (place_id)
    cross join _ledger.clock
    where not is_misdated and opened_at <= least(clock.now, judged_until)
    union all by name
    from open_now
),

joined as (
    select
        place_id,
        -- An open one has the id that `problems` gives it.
        arg_min(struct_pack(identity, since), (is_open is null, opened_at, since, identity)) as naming,
        arg_max(kind, (severity is not distinct from 'failure', opened_at, kind)) as kind,
        min(severity) as severity,
        arg_max(node_id, (opened_at, is_open is not null, node_id)) as node_id,
        arg_min(job, (opened_at, job)) as job,
        min(opened_at) as opened_at,
        case when not bool_or(is_open is not null) then max(coalesce(lapsed_at, resolved_at)) end as resolved_at,
        case when not bool_or(is_open is not null) then arg_max(
            case when lapsed_at is not null then 'lapsed' else coalesce(ending, 'removed') end,
            (resolved_at, ending is not null, ending)
        ) end as ending,
        arg_min(sequences[1], (opened_at, sequences[1])) as first_sequence,
        list_distinct(flatten(list(sequences))) as sequences,
        list_distinct(flatten(list(node_ids))) as node_ids,
        flatten(list(unique_ids)) as unique_ids,
        flatten(list(exposure_ids)) as exposure_ids
    from _ledger.incident_spans('pieces')
    group by place_id, subject, number
)

select
    joined.* exclude (naming, severity),
    naming.identity,
    naming.since,
    coalesce(severity, case when is_default_subject then 'failure' else 'warning' end) as severity,
    project,
    environment,
    place,
    _ledger.problem_id(project, environment, place, naming.identity, naming.since) as problem_id
from joined
inner join _ledger.places using (place_id)
left join _ledger.pruned_until using (project, environment)
where coalesce(resolved_at >= pruned_before, true);
