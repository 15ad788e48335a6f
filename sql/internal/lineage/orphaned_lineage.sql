-- Question: which stored lineage belongs to nothing?
-- One row per traced place that has since been relabelled, forgotten or left.
create view _ledger.orphaned_lineage as
select project, environment, place
from _ledger.traced_places
anti join (from _ledger.places where is_current) using (project, environment, place);
