-- Question: which nodes can a walk visit?
-- One row per environment and enabled node: of the latest manifests, or of those in force at an invocation.
create macro _ledger.graph_nodes(invocation) as table
with moment as (
    select environment_id, sequence, graph_file_id from _ledger.invocations where invocation_id = invocation
),

manifests as (
    select
        invocations.environment_id,
        invocations.project,
        invocations.environment,
        coalesce(any_value(own.graph_file_id), arg_max(invocations.manifest_file_id, invocations.sequence)) as file_id,
        invocation is null or count(own.environment_id) > 0 as is_asked_for
    from _ledger.invocations
    left join moment as own using (environment_id)
    where invocation is null or invocations.sequence <= (select sequence from moment)
    group by invocations.environment_id, invocations.project, invocations.environment
)

select
    -- Two projects may install the same package, so a node's id alone does not place it in the graph.
    manifests.environment_id::bigint << 32 as first_vertex,
    first_vertex + definitions.node_id as vertex,
    manifests.project,
    manifests.environment,
    manifests.is_asked_for,
    definitions.node_id,
    definitions.parent_node_ids,
    definitions.unique_id,
    definitions.resource_type,
    definitions.name,
    definitions.package_name,
    definitions.materialized,
    definitions.file_path,
    lower(concat_ws('.', definitions.database_name, definitions.schema_name, definitions.alias)) as place
from manifests
inner join _ledger.entries using (file_id)
inner join _ledger.node_definitions as definitions using (definition_id)
where definitions.is_enabled;
