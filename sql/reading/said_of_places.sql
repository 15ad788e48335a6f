-- Question: what has the user said of the schedules of some places?
select
    place_id, 'pause' as kind, starts_at as moment, ends_at, job, null as gap_seconds, null as is_whole_job,
    null as is_copy
from _ledger.place_pauses
where $wanted
union all
select place_id, 'end', ended_at, null, job, gap_seconds, is_whole_job, bool_and(is_copy)
from _ledger.schedule_ends
inner join (
    select place_id, project, environment, place from _ledger.place_spans
    union all
    -- A place goes on with the schedules of those that it superseded.
    select heir_id, project, environment, place from _ledger.places where heir_id is not null
) using (project, environment, place)
where $wanted
group by place_id, ended_at, job, gap_seconds, is_whole_job
order by all;
