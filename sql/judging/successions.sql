-- Question: which nodes have taken the place of others, in some places?
-- The columns after place_id are those of a Succession (see history/problems/departures.py).
with steps as materialized (
    from _ledger.manifest_steps where $wanted
),

removals as (
    select place_id, node_id as successor_node_id, min(sequence) as first_removed_sequence
    from steps
    inner join (from _ledger.manifest_edits where change = 'removed') using (old_file_id, new_file_id)
    group by place_id, node_id
)

select place_id, sequence, node_id, successor_node_id, first_removed_sequence
from steps
inner join _ledger.manifest_successions using (old_file_id, new_file_id)
left join removals using (place_id, successor_node_id);
