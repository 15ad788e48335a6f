-- Question: what did dbt report of each node?
-- Key: invocation_id, unique_id
-- Shows: invocation_started_at, name, status, execution_time, rows_affected
-- Example: select materialized, round(sum(execution_time)) as seconds from runs
-- Example: where environment = 'prod' and outcome = 'success' group by materialized
--| The materialization, package, folder and tags are those that the node had then, so these need no join to `nodes`, which is
--| slow over a long history. The owner is today's, as in every view. Bytes and slots are null where
--| [dbt's figure leaves out the work](#model_costs), and `adapter_response` keeps what it said.
create view main.runs as
select
    outcomes.started_at as invocation_started_at,
    coalesce(definitions.name, node_ids.name) as name,
    outcomes.status,
    -- dbt writes 0 for a node that it never timed.
    case when outcomes.status = 'skipped' then nullif(outcomes.execution_time, 0) else outcomes.execution_time end
        as execution_time,
    outcomes.rows_affected,
    outcomes.invocation_id,
    outcomes.unique_id,
    outcomes.resource_type,
    outcomes.outcome,
    outcomes.node_started_at as started_at,
    outcomes.node_completed_at as completed_at,
    definitions.materialized,
    coalesce(definitions.package_name, node_ids.package_name) as package_name,
    definitions.folder,
    definitions.tags,
    owners.owner,
    owners.owner_names,
    case when not outcomes.is_borrowed then definitions.checksum end as checksum,
    outcomes.thread_id,
    outcomes.failures,
    outcomes.message,
    _ledger.known_usage(
        outcomes.bytes_processed, definitions.materialized, outcomes.bytes_processed, outcomes.bytes_billed
    ) as bytes_processed,
    _ledger.known_usage(
        outcomes.bytes_billed, definitions.materialized, outcomes.bytes_processed, outcomes.bytes_billed
    ) as bytes_billed,
    _ledger.known_usage(outcomes.slot_ms, definitions.materialized, outcomes.bytes_processed, outcomes.bytes_billed)
        as slot_ms,
    outcomes.query_id,
    outcomes.relation_name,
    compiled_code.code as compiled_code,
    outcomes.adapter_response,
    outcomes.batch_results,
    outcomes.extra,
    outcomes.project,
    outcomes.environment,
    outcomes.place
from _ledger.outcomes
inner join _ledger.node_ids using (node_id)
left join (select *, _ledger.folder_of(file_path) as folder from _ledger.definitions) as definitions
    using (definition_id)
left join (
    select place_id, node_id, owner, owner_names from _ledger.owners inner join _ledger.owner_lists using (owner)
) as owners
    on owners.place_id = outcomes.place_id and owners.node_id = outcomes.node_id
left join _ledger.compiled_code using (code_id);

comment on view main.runs is 'What did dbt report of each node? One row per invocation and node with a result. It has compiles and docs generate too, so filter by outcome. Sources are not here but in freshness. For builds use model_builds, for tests test_results, and to count failures incidents.';
comment on column main.runs.invocation_started_at is 'When the invocation started (UTC). It dates results that have no times of their own.';
comment on column main.runs.started_at is 'When dbt began on this node (UTC); null for a skip. In most other views this name is the start of the invocation, which is invocation_started_at here.';
comment on column main.runs.completed_at is 'When dbt finished with this node (UTC); null for a skip.';
comment on column main.runs.checksum is 'The checksum that dbt took of its file. It misses edits to YAML and macros, and is null if the invocation has no manifest of its own.';
comment on column main.runs.compiled_code is 'The SQL that dbt compiled for this result (dbt 1.7 and later), with secrets masked.';
comment on column main.runs.adapter_response is 'All that the adapter reported.';
comment on column main.runs.batch_results is 'The successful and failed batches of a microbatch model.';
comment on column main.runs.extra is 'Fields of the result that have no column.';
