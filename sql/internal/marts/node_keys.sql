-- Question: what is each node's key in the marts?
-- What every fact says of its node. One row per environment and node id.
create view _ledger.node_keys as
select
    environment_keys.*,
    node_ids.node_id,
    node_ids.unique_id,
    md5(json_array(environment_keys.project, environment_keys.environment, node_ids.unique_id)::varchar) as node_key
from _ledger.known_nodes
inner join _ledger.environment_keys using (environment_id)
inner join _ledger.node_ids using (node_id);
