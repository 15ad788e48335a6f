-- Question: which groups has each environment ever had?
-- One row per environment and group that it has ever had, with its last owner.
create view _ledger.known_groups as
with pages as (
    select invocations.environment_id, manifest_pages.page_id, max(invocations.sequence) as sequence
    from _ledger.invocations
    inner join _ledger.manifest_pages on manifest_pages.file_id = invocations.manifest_file_id
    group by invocations.environment_id, manifest_pages.page_id
)

select distinct on (pages.environment_id, definitions.name)
    pages.environment_id,
    definitions.name as group_name,
    definitions.owner,
    definitions.owner_emails
from pages
inner join _ledger.page_entries using (page_id)
inner join _ledger.definitions using (definition_id)
where definitions.section = 'groups'
order by pages.environment_id, definitions.name, pages.sequence desc, definitions.owner, definitions.owner_emails;
