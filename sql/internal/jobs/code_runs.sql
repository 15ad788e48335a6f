-- Question: which executions show the code that their job runs?
-- One row per execution with a manifest of its own. A run by hand may be of an old branch, so it matters whose it is.
create view _ledger.code_runs as
select place_id, sequence, began_at, ended_at, name, given_job, request, job, is_scheduled
from _ledger.job_executions
where has_manifest and not is_step_back;
