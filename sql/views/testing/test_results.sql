-- Question: what did each test find?
-- Key: invocation_id, unique_id
create view main.test_results as
select
    outcomes.project,
    outcomes.environment,
    outcomes.invocation_id,
    outcomes.unique_id,
    coalesce(definitions.name, node_ids.name) as name,
    outcomes.started_at,
    outcomes.status,
    outcomes.outcome,
    outcomes.failures,
    definitions.tested_unique_id,
    definitions.column_name,
    definitions.test_type,
    definitions.test_name,
    definitions.severity,
    outcomes.execution_time,
    outcomes.message,
    definitions.file_path,
    coalesce(currents.owner, definitions.owner) as owner
from _ledger.outcomes
inner join _ledger.node_ids using (node_id)
left join _ledger.definitions using (definition_id)
left join _ledger.current_definitions as currents
    on currents.environment_id = outcomes.environment_id and currents.node_id = outcomes.node_id
where outcomes.resource_type in ('test', 'unit_test') and outcomes.outcome not in ('not_executed', 'skipped', 'reused');

comment on view main.test_results is 'What did each test find? One row per execution of a data or unit test; skips and compiles are left out.';
comment on column main.test_results.column_name is 'The column or expression that a generic test checks.';
