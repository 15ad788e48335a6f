-- Question: which commands died, and have not run since?
-- Jobs that failed with no failed node to show for it, such as on a parse error or a kill. No verdict records them,
-- so one stands until its command next gets through: the same command line, the whole project, or a later night.
-- One row per command line, for its latest such job.
create view _ledger.dead_jobs as
with jobs as materialized (
    select job_runs.*, invocations.command_line, final_outcome = 'failure' and coalesce(failed_nodes, 0) = 0 as is_dead
    from main.job_runs
    inner join main.invocations using (invocation_id)
)

select project, environment, invocation_id, command, command_line, started_at, exit_code
from jobs as dead
where is_dead and not exists (
    select 1
    from jobs as later
    where later.project = dead.project
        and later.environment = dead.environment
        and later.started_at > dead.started_at
        and (
            later.command_line = dead.command_line
            or (not later.is_dead and later.command in (dead.command, 'build') and later.is_partial is false)
            or (not later.is_dead and later.command = dead.command and later.started_at > dead.started_at + interval 20 hours)
        )
);
