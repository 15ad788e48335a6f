-- Question: what does each stored manifest hold?
-- One row per entry of each stored manifest.
create view _ledger.entries as
select
    manifest_pages.file_id,
    manifest_pages.page_number,
    page_entries.line,
    page_entries.node_id,
    page_entries.definition_id,
    page_entries.code_id,
    page_entries.macro_list_id
from _ledger.manifest_pages
inner join _ledger.page_entries using (page_id);
