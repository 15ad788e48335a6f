-- Question: what does it take to write a manifest back out?
-- What a manifest is rebuilt from. One row per entry of each stored manifest.
create view _ledger.stored_entries as
select
    entries.file_id,
    entries.page_number,
    entries.line,
    definitions.section,
    definitions.unique_id,
    definitions.resource_type,
    definitions.definition,
    macro_lists.macro_unique_ids as macros,
    definitions.is_masked,
    definitions.code_digest,
    definitions.config_digest,
    definitions.docs_digest
from _ledger.entries
inner join _ledger.definitions using (definition_id)
left join _ledger.macro_lists using (macro_list_id);
