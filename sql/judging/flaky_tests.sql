-- Question: which tests of some places are flaky?
-- The columns after place_id are those of a Flakiness.
with suspect_verdicts as materialized (
    select place_id, node_id, file_id, sequence, started_at, status
    -- As in _ledger.builds, to go by the status spares reading every message.
    from (from _ledger.outcomes where $wanted and is_execution and status in ('pass', 'fail'))
    semi join (from _ledger.suspects where $wanted and family = 'flaky_tests') as suspects using (place_id, node_id)
),

last_definitions as not materialized (
    select place_id, owners.node_id, resource_type, materialized, parent_node_ids
    from _ledger.owners
    inner join _ledger.definitions using (definition_id)
    where place_id in (select place_id from suspect_verdicts)
),

failures as (
    select place_id, node_id, list(started_at order by sequence) as failed_at
    from suspect_verdicts
    where status = 'fail'
    group by place_id, node_id
)

select
    place_id, node_id, failure_episodes, failure_rate, failure_count, verdict_count, last_failed_at, is_edited_since,
    failed_at
from _ledger.find_flaky_tests('suspect_verdicts', 'last_definitions', 30, 2, 6)
inner join failures using (place_id, node_id);
