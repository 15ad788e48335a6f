-- Question: which commands belong to a job that never ran before or since?
-- One row per such invocation.
create view _ledger.one_off_commands as
with named as (
    select invocation_id, place_id, coalesce(job_run_id, invocation_id) as run, coalesce(given_job, request) as name,
        coalesce(given_job, typed_request, request) as typed_name
    from _ledger.commands
),

single_runs as (
    select place_id, name
    from (select place_id, run, unnest([name, typed_name]) as name from named)
    group by place_id, name
    having min(run) = max(run)
)

select invocation_id, place_id
from named
semi join single_runs using (place_id, name);
