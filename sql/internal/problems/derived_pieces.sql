-- Question: when was something wrong, by the evidence?
-- The rows of _ledger.incident_pieces, and the like from the other tables of the past.
create view _ledger.derived_pieces as
select * exclude (resolved_sequence) from _ledger.incident_pieces
union all by name
select
    place_id,
    _ledger.streak_kind(resource_type, turn.severity) as kind,
    turn.severity,
    unique_id as identity,
    node_id,
    opened_at as since,
    turn.started_at as opened_at,
    coalesce(turn.until, resolved_at) as resolved_at,
    case when turn.until is null then 'passed' end as ending,
    [turn.sequence, resolved_sequence] as sequences
from (select *, unnest(turns) as turn from _ledger.ended_streaks) as streaks
inner join _ledger.node_ids using (node_id)
union all by name
select
    place_id,
    'skipped' as kind,
    'failure' as severity,
    'skipped ' || coalesce(unique_id, '') as identity,
    node_id,
    since,
    freed_at as opened_at,
    done_at as resolved_at,
    case when done_at is not null then 'ran' end as ending,
    [sequence] as sequences
from _ledger.skip_spans
left join _ledger.node_ids on node_ids.node_id = skip_spans.cause_node_id
where freed_at < coalesce(done_at, 'infinity')
union all by name
select
    place_id,
    'deadline' as kind,
    'deadline ' || ready_by as identity,
    -- The one that was ready last, or is not yet.
    node_ids[list_grade_up(ready_times, 'desc', 'nulls first')[1]] as node_id,
    due_at as since,
    due_at as opened_at,
    coalesce(ready_at, next_due_at, superseded_at) as resolved_at,
    case
        when ready_at is not null then 'ran'
        when next_due_at is null and superseded_at is not null then 'replaced'
        else 'withdrawn'
    end as ending,
    list_where(node_ids, list_transform(ready_times, lambda one: coalesce(one > due_at, true))) as node_ids
from _ledger.deadline_days
inner join _ledger.places using (place_id)
where coalesce(ready_at > due_at, true);
