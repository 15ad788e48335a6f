-- Question: which tables lost min_percent (30) of at least min_rows (100) rows?
create macro main.row_count_drops_with(min_percent := 30, min_rows := 100) as table
with latest as (
    select place_id, node_id, arg_max(row_count, sequence) as latest_row_count
    from _ledger.catalogued
    where row_count is not null
    group by place_id, node_id
)

select
    places.project,
    places.environment,
    places.place,
    sizes.invocation_id,
    sizes.started_at,
    node_ids.unique_id,
    node_ids.resource_type,
    coalesce(nodes.name, node_ids.name) as name,
    sizes.previous_row_count,
    sizes.row_count,
    round(100 * (1 - sizes.row_count / sizes.previous_row_count), 1) as drop_percent,
    currents.node_id is not null and 1e2 * latest.latest_row_count <= (1e2 - min_percent) * sizes.previous_row_count
        as is_standing,
    nodes.file_path,
    nodes.owner
from _ledger.sizes
inner join latest using (place_id, node_id)
inner join _ledger.places using (place_id)
inner join _ledger.node_ids using (node_id)
left join _ledger.last_definitions as nodes using (place_id, node_id)
left join _ledger.current_entries as currents using (place_id, node_id)
where sizes.previous_row_count >= greatest(min_rows, 1)
    and 1e2 * sizes.row_count <= (1e2 - min_percent) * sizes.previous_row_count
order by places.project, places.environment, places.place, sizes.sequence desc, node_ids.unique_id;

comment on macro table main.row_count_drops_with is 'Which tables lost min_percent (30) of at least min_rows (100) rows? One row per drop, as in row_count_drops.';
