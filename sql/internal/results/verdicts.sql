-- Question: which results are verdicts?
-- The results that say something about a node. A skip is not a pass, a failure or zero seconds.
create view _ledger.verdicts as
select *
from _ledger.outcomes
where outcome in ('success', 'warning', 'failure');
