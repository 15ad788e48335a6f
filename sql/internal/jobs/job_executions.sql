-- Question: whose is each execution?
-- One row per execution, with its job and whether that is one that the scheduler runs.
create view _ledger.job_executions as
select
    commands.place_id,
    sequence,
    began_at,
    ended_at,
    coalesce(given_job, request) as name,
    given_job,
    request,
    job,
    has_manifest,
    is_step_back,
    -- Where no job has a rhythm, any may be the one that the scheduler runs.
    coalesce(list_has_any(scheduled.names, [job, request]), true) as is_scheduled
from _ledger.commands
left join (
    select place_id, list_distinct(list(job) || list(request)) as names
    from _ledger.rhythms
    where not is_check
    group by place_id
) as scheduled using (place_id)
where executes;
