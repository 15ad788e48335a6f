-- Question: which invocations are executions?
-- Only these commands execute. `compile` and `docs generate` call every failing test a success,
-- and --empty or --sample builds say nothing about real data or time.
create view _ledger.timeline as
select
    *,
    not is_rehearsal and coalesce(
        command in ('build', 'run', 'test', 'seed', 'snapshot', 'retry'),
        -- A script that died without saying what it was must still turn the night red.
        exit_code <> 0,
        false
    ) as is_execution
from _ledger.invocations;
