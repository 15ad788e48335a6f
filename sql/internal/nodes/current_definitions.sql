-- Question: how is each current node defined?
-- One row per place and current node, with everything that its definition, or else its id, tells.
create view _ledger.current_definitions as
select
    places.project,
    places.environment,
    places.place,
    currents.*,
    node_ids.unique_id,
    coalesce(definitions.resource_type, node_ids.resource_type) as resource_type,
    coalesce(definitions.name, node_ids.name) as name,
    coalesce(definitions.package_name, node_ids.package_name) as package_name,
    owners.group_name,
    owners.owner,
    owners.owner_emails,
    definitions.* exclude (
        definition_id, node_id, unique_id, resource_type, name, package_name, group_name, owner, owner_emails
    )
from _ledger.current_entries as currents
inner join _ledger.places on places.place_id = currents.place_id
inner join _ledger.node_ids on node_ids.node_id = currents.node_id
left join _ledger.definitions on definitions.definition_id = currents.definition_id
left join _ledger.owners on owners.place_id = currents.place_id and owners.node_id = currents.node_id;
