-- Question: where does one project read another?
-- Where one project reads what another builds. `nodes` names a relation of rows of graph_nodes.
-- One row per imported model, or source on another project's table, whose builder is in the ledger.
create macro _ledger.project_links(nodes) as table
with builders as (
    select * from query_table(nodes)
    where resource_type in ('model', 'seed', 'snapshot') and file_path is not null
),

readers as (
    select *, resource_type <> 'source' as is_imported from query_table(nodes)
    where resource_type = 'source' or (resource_type in ('model', 'seed', 'snapshot') and file_path is null)
),

candidates as (
    select readers as reader, builders as builder
    from readers
    inner join builders on builders.node_id = readers.node_id and builders.project = readers.package_name
    where readers.is_imported and (builders.relation = readers.relation or builders.environment = readers.environment)
    union all
    select readers as reader, builders as builder
    from readers
    inner join builders on builders.relation = readers.relation and builders.project <> readers.project
    where not readers.is_imported and builders.materialized is distinct from 'ephemeral'
),

links as (
    select * from candidates
    qualify row_number() over (
        partition by reader.vertex
        order by
            builder.relation = reader.relation desc,
            builder.environment = reader.environment desc,
            builder.project,
            builder.environment,
            builder.place_rank,
            builder.unique_id
    ) = 1
)

select
    builder.vertex as builder_vertex,
    reader.vertex as reader_vertex,
    reader.is_imported as is_imported,
    -- A project's dev and CI read another's prod too. Going down, only one of its places is followed.
    dense_rank() over (
        partition by builder.first_vertex, reader.project
        order by
            builder.environment = reader.environment desc,
            reader.is_production desc,
            reader.environment,
            reader.place_rank
    ) = 1 as is_main_reader
from links;
