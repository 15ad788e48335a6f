-- Question: which columns came, went or changed type in the warehouse?
-- Key: invocation_id, unique_id, column_name, change
-- Shows: started_at, name, column_name, change, old_type, new_type
create view main.schema_changes as
with changing as (
    select place_id, node_id
    from (select distinct place_id, node_id, hash(column_list_id, relation_type) from _ledger.catalogued)
    group by place_id, node_id
    having count(*) > 1
),

steps as materialized (
    select
        place_id,
        node_id,
        invocation_id,
        sequence,
        started_at,
        relation_type,
        lag(relation_type) over by_node as old_relation_type,
        lag(invocation_id) over by_node as previous_invocation_id,
        -- Named for merge_columns, which matches the names of two lists.
        lag(column_list_id) over by_node as declared_list_id,
        column_list_id as catalog_list_id
    from _ledger.catalogued
    semi join changing using (place_id, node_id)
    -- An entry with no columns is one that dbt could not read.
    where column_list_id in (select column_list_id from _ledger.list_columns)
    window by_node as (partition by place_id, node_id order by sequence)
    qualify declared_list_id <> catalog_list_id or old_relation_type <> relation_type
),

changes as (
    select
        steps.*,
        merged.column_name,
        case
            when not merged.is_declared then 'column_added'
            when not merged.is_in_catalog then 'column_dropped'
            when lower(merged.declared_data_type) <> lower(merged.data_type) then 'column_retyped'
        end as change,
        merged.declared_data_type as old_type,
        case when merged.is_in_catalog then merged.data_type end as new_type
    from steps
    inner join _ledger.merge_columns('steps') as merged using (declared_list_id, catalog_list_id)
    where change is not null
    union all
    select *, null, 'relation_retyped', old_relation_type, relation_type
    from steps
    -- Releases of an adapter spell the same type in different ways.
    where contains(lower(old_relation_type), 'view') <> contains(lower(relation_type), 'view')
)

select
    places.project,
    places.environment,
    places.place,
    changes.invocation_id,
    changes.started_at,
    node_ids.unique_id,
    node_ids.resource_type,
    coalesce(nodes.name, node_ids.name) as name,
    changes.column_name,
    changes.change,
    changes.old_type,
    changes.new_type,
    case when changes.column_name is null then null else exists (
        select 1
        from _ledger.list_columns
        where list_columns.column_list_id = nodes.column_list_id
            and lower(list_columns.column_name) = lower(changes.column_name)
    ) end as is_declared,
    changes.previous_invocation_id,
    nodes.file_path,
    nodes.owner
from changes
inner join _ledger.places using (place_id)
inner join _ledger.node_ids using (node_id)
left join _ledger.last_definitions as nodes using (place_id, node_id)
order by places.project, places.environment, places.place, changes.sequence desc, node_ids.unique_id, changes.column_name;

comment on view main.schema_changes is 'Which columns came, went or changed type in the warehouse? One row per change between consecutive catalog entries of a node.';
comment on column main.schema_changes.invocation_id is 'The invocation whose catalog first shows the change.';
comment on column main.schema_changes.column_name is 'The column; null for a change of the whole relation.';
comment on column main.schema_changes.change is 'column_added, column_dropped, column_retyped, or relation_retyped (a view became a table, or the reverse).';
comment on column main.schema_changes.old_type is 'The type before; null for an added column.';
comment on column main.schema_changes.new_type is 'The type after; null for a dropped column.';
comment on column main.schema_changes.is_declared is 'YAML lists the column now.';
comment on column main.schema_changes.previous_invocation_id is 'The invocation of the catalog entry that it is compared with.';
