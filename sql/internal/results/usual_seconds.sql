-- Question: how long does each node usually take?
-- How long each node takes: the median of its last 5 complete runs. One row per place and node that has run.
create view _ledger.usual_seconds as
select place_id, unique_id, list_median(arg_max(execution_time, sequence, 5)) as seconds
from _ledger.verdicts
-- A test that found rows ran to its end; a node that broke did not.
where (outcome <> 'failure' or status = 'fail') and execution_time is not null
group by place_id, unique_id;
