-- Question: which results are whole builds?
-- The results whose time is that of a whole build.
create view _ledger.builds as
select *
from _ledger.outcomes
where resource_type in ('model', 'seed', 'snapshot') and is_execution and command <> 'clone'
    -- To ask for the outcome would read every result's message, which is nearly half the work over a long history.
    and status in ('success', 'pass', 'warn');
