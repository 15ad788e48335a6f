-- Question: which jobs ended without failure?
-- One row per job that ended without failure, as its last attempt: a retry may have run mended code.
create view _ledger.green_jobs as
select last_invocation_id as invocation_id
from main.job_runs
where final_outcome <> 'failure';
