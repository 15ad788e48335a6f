-- Question: which nodes have some places defined, run or checked?
-- The columns after place_id are those of a Node (see history/problems/place.py).
with judged as materialized (
    from _ledger.places where $wanted
),

reports as materialized (
    select
        place_id,
        node_id,
        max(sequence) filter (is_result) as last_result,
        max(sequence) as last_report,
        arg_max(definition_id, sequence) as definition_id,
        max(struct_pack(ended_at, sequence)) filter (outcome not in ('skipped', 'failure')) as refresh,
        max(struct_pack(ended_at, sequence)) filter (outcome <> 'skipped') as verdict,
        bool_or(outcome in ('warning', 'failure')) as is_troubled
    from (
        select place_id, node_id, sequence, definition_id, true as is_result, ended_at, outcome
        from _ledger.standing_results
        where $wanted
        union all
        select place_id, node_id, sequence, null, false, started_at, 'checked'
        from _ledger.standing_checks
        where $wanted
    )
    group by place_id, node_id
),

declared as (
    select place_id, entries.node_id, definition_id
    from judged
    inner join _ledger.entries on entries.file_id = judged.manifest_file_id
    semi join (from _ledger.node_definitions where is_enabled) as enabled using (definition_id)
),

removals as (
    select place_id, node_id, max(sequence) as removed_sequence
    from (from _ledger.manifest_steps where $wanted)
    inner join (from _ledger.manifest_edits where change = 'removed') using (old_file_id, new_file_id)
    group by place_id, node_id
),

known as (
    select
        place_id,
        node_id,
        reports.last_result,
        reports.refresh,
        reports.verdict,
        reports.is_troubled,
        reports.definition_id as ran_id,
        declared.node_id is not null or coalesce(reports.last_report > coalesce(manifest_sequence, 0), false)
            as is_current,
        coalesce(declared.definition_id, reports.definition_id, owners.definition_id) as definition_id,
        executed.is_enabled,
        coalesce(executed.definition_id, owners.definition_id) as running_id,
        executed.node_id is not null or judged.executed_file_id is null as is_in_project
    from (select place_id, node_id, definition_id from _ledger.owners where $wanted) as owners
    full join reports using (place_id, node_id)
    full join (from _ledger.executed_nodes where $wanted) as executed using (place_id, node_id)
    left join declared using (place_id, node_id)
    inner join judged using (place_id)
)

select
    known.place_id,
    known.node_id,
    node_ids.unique_id,
    coalesce(shown.resource_type, node_ids.resource_type) as known_type,
    known.is_current,
    shown.materialized,
    coalesce(shown.parent_node_ids, []),
    shown.tested_node_id,
    known.is_enabled,
    known.running_id is not null,
    running.materialized,
    coalesce(running.parent_node_ids, []),
    _ledger.is_table(known_type, running.materialized),
    known.running_id is not null and known.is_in_project and _ledger.can_hold_rows(running.materialized),
    known.last_result,
    unnest(case when known_type = 'test' then known.verdict else known.refresh end),
    ran.definition_id is not null and _ledger.is_table(known_type, ran.materialized),
    coalesce(known.is_troubled, false),
    coalesce(removals.removed_sequence > known.last_result, false)
from known
left join removals using (place_id, node_id)
inner join _ledger.node_ids using (node_id)
left join _ledger.definitions as shown on shown.definition_id = known.definition_id
left join _ledger.definitions as running on running.definition_id = known.running_id
left join _ledger.definitions as ran on ran.definition_id = known.ran_id
order by known.place_id, known.node_id;
