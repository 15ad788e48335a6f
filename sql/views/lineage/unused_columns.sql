-- Question: which columns does nothing read?
-- Key: project, environment, place, unique_id, column_name
create view main.unused_columns as
with children as (
    select project, environment, place, unnest(parent_unique_ids) as parent_unique_id, unique_id
    from _ledger.current_definitions
    where resource_type not in ('test', 'unit_test')
),

-- Every reader must be a model traced in full. What an exposure, a metric or an analysis reads is unknown.
accounted_for as (
    select project, environment, place, children.parent_unique_id as unique_id, count(*) as child_count
    from children
    left join main.lineage_status using (project, environment, place, unique_id)
    group by project, environment, place, children.parent_unique_id
    having bool_and(lineage_status.status is not distinct from 'traced')
),

-- BigQuery lists a struct's fields as columns, and lineage stops at the struct.
used as (
    select project, environment, place, parent_unique_id as unique_id, split_part(lower(parent_column_name), '.', 1) as top_name
    from _ledger.column_uses
),

candidates as (
    select
        *,
        split_part(lower(column_name), '.', 1) as top_name,
        regexp_extract(lower(column_name), '[\pL\pN_]+') as word
    from _ledger.lineage_columns
    inner join accounted_for using (project, environment, place, unique_id)
)

select
    project,
    environment,
    place,
    unique_id,
    nodes.resource_type,
    nodes.name,
    candidates.column_name,
    candidates.data_type,
    candidates.child_count,
    nodes.file_path,
    nodes.owner
from candidates
inner join _ledger.current_definitions as nodes using (project, environment, place, unique_id)
anti join used using (project, environment, place, unique_id, top_name)
anti join _ledger.untraced_words using (project, environment, place, unique_id, word)
-- Other projects may read a public model, and dbt reads a snapshot's own columns.
where nodes.access is distinct from 'public'
    and not (nodes.resource_type = 'snapshot' and starts_with(candidates.word, 'dbt_'))
order by project, environment, place, unique_id, candidates.column_name;

comment on view main.unused_columns is 'Which columns does nothing read? One row per unread column of a node that is not public, and whose readers are all models traced in full.';
comment on column main.unused_columns.child_count is 'The models and snapshots that read the node. None of them reads this column.';
