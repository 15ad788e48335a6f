-- Question: how does each node stand?
-- A skip hides a success, but not a failure that still stands.
select
    unique_id,
    is_skipped and outcome is distinct from 'failure' as shows_skip,
    if(shows_skip, 'skipped', node_status.status) as status,
    if(shows_skip, 'skipped', node_status.outcome) as outcome,
    last_built_at::date - date '1970-01-01' as last_built_day
from main.node_status
where project = $project and environment = $environment and place = $place
