-- Question: who owns each node of the marts?
-- One row per known node, with its owner in the place that defined it last.
create view _ledger.node_owners as
select
    known_nodes.* exclude (place_id),
    (known_nodes.environment_id, known_nodes.node_id) in (
        select (environment_id, node_id) from _ledger.current_entries inner join _ledger.places using (place_id)
    ) as is_current,
    owners.group_name,
    owners.owner,
    owners.owner_emails,
    -- Having no owner has a key too, so that an inner join loses no node.
    md5(json_array(owners.owner)::varchar) as owner_key
from _ledger.known_nodes
left join _ledger.owners using (place_id, node_id);
