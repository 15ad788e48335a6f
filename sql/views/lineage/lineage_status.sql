-- Question: how far can column lineage be trusted?
-- Key: project, environment, place, unique_id
create view main.lineage_status as
with judged as (
    select
        nodes.project,
        nodes.environment,
        nodes.place,
        nodes.unique_id,
        nodes.name,
        case
            when not places.is_traced then 'pending'
            when traces.status is null then 'untraced'
            when traced.is_edited and traces.status = 'traced' then 'stale'
            else traces.status
        end as verdict,
        case
            when not places.is_traced then 'the ledger has changed since it was last traced; any load traces it'
            when traces.status is null then 'no loaded manifest defines it'
            when traced.is_edited then concat_ws('; ', 'it was edited after it was last compiled', traces.reason)
            else traces.reason
        end as reason,
        traces.columns,
        traces.unresolved_columns,
        nodes.file_path,
        nodes.owner
    from _ledger.current_definitions as nodes
    inner join _ledger.lineage_places as places using (project, environment, place)
    left join _ledger.traced_nodes as traced using (project, environment, place, unique_id)
    left join _ledger.traces using (trace_id)
    where nodes.resource_type in ('model', 'snapshot') and (nodes.definition_id is null or nodes.file_path <> '')
)

select project, environment, place, unique_id, name, verdict as status, reason, columns, unresolved_columns, file_path, owner
from judged
order by project, environment, place, verdict = 'traced', unique_id;

comment on view main.lineage_status is 'How far can column lineage be trusted? One row per current model and snapshot.';
comment on column main.lineage_status.status is 'traced (in full), partial (edges may be missing), untraced (no edges), stale (traced from SQL older than its last edit) or pending (its edges, if any, predate the last load).';
comment on column main.lineage_status.reason is 'Why it is not traced in full; null if it is.';
comment on column main.lineage_status.columns is 'The columns that its SQL was found to give, in order.';
comment on column main.lineage_status.unresolved_columns is 'Those of them that may have inputs beyond their edges.';
