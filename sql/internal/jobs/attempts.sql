-- Question: which job is each execution an attempt of?
-- One row per execution, with the job that it is an attempt of. A job goes by the id of its first attempt.
create view _ledger.attempts as
with recursive links as materialized (
    select * from _ledger.retries
),

jobs as (
    select invocation_id, invocation_id as job_id
    from _ledger.timeline
    anti join links using (invocation_id)
    where is_execution
    union all
    select links.invocation_id, jobs.job_id
    from jobs
    inner join links on links.retried_invocation_id = jobs.invocation_id
)

select jobs.job_id, timeline.*
from jobs
inner join _ledger.timeline using (invocation_id);
