-- Question: which nodes are current?
-- A node is current if the environment's latest manifest enables it, or a later execution or freshness check reports on it.
-- One row per environment and current node. A node known only from such a report has no definition.
create view _ledger.current_entries as
with declared as (
    select
        environments.environment_id,
        environments.manifest_invocation_id as invocation_id,
        entries.node_id,
        entries.definition_id,
        entries.code_id,
        entries.macro_list_id
    from _ledger.environments
    inner join _ledger.entries on entries.file_id = environments.manifest_file_id
    inner join _ledger.node_definitions using (definition_id)
    where node_definitions.is_enabled
),

later as (
    select timeline.*
    from _ledger.timeline
    inner join _ledger.environments using (environment_id)
    where timeline.sequence > coalesce(environments.manifest_sequence, 0)
),

reported as (
    select later.environment_id, later.invocation_id, later.sequence, results.node_id
    from later
    inner join _ledger.results on results.file_id = later.results_file_id
    where later.is_execution
    union all
    select later.environment_id, later.invocation_id, later.sequence, freshness_results.node_id
    from later
    inner join _ledger.freshness_results on freshness_results.file_id = later.sources_file_id
)

select * from declared
union all by name
select environment_id, node_id, arg_max(invocation_id, sequence) as invocation_id
from reported
anti join declared using (environment_id, node_id)
group by environment_id, node_id;
