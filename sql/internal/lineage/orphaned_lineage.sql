-- Question: which stored lineage belongs to nothing?
-- One row per traced environment that has since been relabelled or forgotten.
create view _ledger.orphaned_lineage as
select project, environment
from _ledger.traced_environments
anti join _ledger.invocations using (project, environment);
