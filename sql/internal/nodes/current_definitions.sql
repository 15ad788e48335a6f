-- Question: how is each current node defined?
-- One row per environment and current node, with everything that its definition, or else its id, tells.
-- A test without an owner or group of its own has those of the node it tests.
create view _ledger.current_definitions as
with groups as (
    select
        environments.environment_id,
        definitions.name as group_name,
        min(definitions.owner) as owner,
        min(definitions.owner_emails) as owner_emails
    from _ledger.environments
    inner join _ledger.entries on entries.file_id = environments.manifest_file_id
    inner join _ledger.definitions using (definition_id)
    where definitions.section = 'groups'
    group by environments.environment_id, definitions.name
),

currents as (
    select * from _ledger.current_entries
),

owned as (
    select currents.environment_id, currents.node_id as tested_node_id, definitions.owner, definitions.group_name
    from currents
    inner join _ledger.definitions using (definition_id)
    where coalesce(definitions.owner, definitions.group_name) is not null
)

select
    environments.project,
    environments.environment,
    currents.*,
    node_ids.unique_id,
    coalesce(definitions.resource_type, node_ids.resource_type) as resource_type,
    coalesce(definitions.name, node_ids.name) as name,
    coalesce(definitions.package_name, node_ids.package_name) as package_name,
    coalesce(definitions.group_name, tested.group_name) as group_name,
    coalesce(definitions.owner, tested.owner, groups.owner) as owner,
    case
        when coalesce(definitions.owner, tested.owner) is null then groups.owner_emails
        else definitions.owner_emails
    end as owner_emails,
    definitions.* exclude (
        definition_id, node_id, unique_id, resource_type, name, package_name, group_name, owner, owner_emails
    )
from currents
inner join _ledger.environments on environments.environment_id = currents.environment_id
inner join _ledger.node_ids on node_ids.node_id = currents.node_id
left join _ledger.definitions on definitions.definition_id = currents.definition_id
left join owned as tested
    on tested.environment_id = currents.environment_id and tested.tested_node_id = definitions.tested_node_id
left join groups
    on groups.environment_id = currents.environment_id
    and groups.group_name = coalesce(definitions.group_name, tested.group_name);
