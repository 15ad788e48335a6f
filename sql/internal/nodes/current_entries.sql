-- Question: which nodes are current?
-- A node is current if the place's latest manifest enables it, or a later execution or freshness check reports on it.
-- One row per place and current node. A node known only from such a report has no definition.
create view _ledger.current_entries as
with declared as (
    select
        places.place_id,
        places.manifest_invocation_id as invocation_id,
        entries.node_id,
        entries.definition_id,
        entries.code_id,
        entries.macro_list_id
    from _ledger.places
    inner join _ledger.entries on entries.file_id = places.manifest_file_id
    inner join _ledger.node_definitions using (definition_id)
    where node_definitions.is_enabled and places.is_current
),

later as (
    select invocations.*
    from _ledger.invocations
    inner join _ledger.places using (place_id)
    where invocations.sequence > coalesce(places.manifest_sequence, 0) and places.is_current
),

reported as (
    select later.place_id, later.invocation_id, later.sequence, results.node_id
    from later
    inner join _ledger.results on results.file_id = later.results_file_id
    where later.is_execution
    union all
    select later.place_id, later.invocation_id, later.sequence, freshness_results.node_id
    from later
    inner join _ledger.freshness_results on freshness_results.file_id = later.sources_file_id
)

select * from declared
union all by name
select place_id, node_id, arg_max(invocation_id, sequence) as invocation_id
from reported
anti join declared using (place_id, node_id)
group by place_id, node_id;
