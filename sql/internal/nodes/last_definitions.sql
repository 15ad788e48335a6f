-- Question: how was each node last defined, and who owns it, whether or not it is still current?
-- One row per place and node that it has ever enabled.
create view _ledger.last_definitions as
select owners.*, definitions.name, definitions.file_path, definitions.column_list_id
from _ledger.owners
inner join _ledger.definitions using (definition_id);
