-- Question: how did the size of each relation move between catalogs?
-- One row per catalog entry that has a size, beside the node's previous such entry.
create view _ledger.sizes as
select
    place_id,
    node_id,
    invocation_id,
    sequence,
    started_at,
    row_count,
    bytes,
    lag(row_count ignore nulls) over by_node as previous_row_count,
    lag(bytes ignore nulls) over by_node as previous_bytes
from _ledger.catalogued
where row_count is not null or bytes is not null
window by_node as (partition by place_id, node_id order by sequence);
