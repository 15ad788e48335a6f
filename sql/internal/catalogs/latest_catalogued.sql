-- Question: what is each node's latest catalog entry?
-- A partial catalog drops nothing, so each node keeps its latest entry. One row per place and node.
create view _ledger.latest_catalogued as
select
    place_id,
    node_id,
    max(sequence) as sequence,
    arg_max(column_list_id, sequence) as column_list_id
from _ledger.catalogued
group by place_id, node_id;
