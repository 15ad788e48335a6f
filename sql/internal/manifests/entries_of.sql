-- Question: what do some manifests hold?
-- `manifests` names a relation with file_id. The rows of `entries` for those. It picks their pages first: DuckLake
-- counts no distinct values, so DuckDB may otherwise spell out every stored manifest and then look for these.
create macro _ledger.entries_of(manifests) as table
with own_pages as materialized (
    select file_id, page_id from _ledger.manifest_pages where file_id in (select file_id from query_table(manifests))
)

select file_id, node_id, definition_id, macro_list_id from own_pages inner join _ledger.page_entries using (page_id);
