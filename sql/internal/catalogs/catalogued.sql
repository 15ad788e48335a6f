-- Question: what did each catalog list?
-- One row per invocation and relation in its catalog.
create view _ledger.catalogued as
select
    invocations.invocation_id,
    invocations.place_id,
    invocations.sequence,
    invocations.started_at,
    catalog_entries.*
from _ledger.invocations
inner join _ledger.catalog_entries on catalog_entries.file_id = invocations.catalog_file_id;
