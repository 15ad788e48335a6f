-- Question: which invocations does the environment have?
select
    invocation_id,
    manifest_invocation_id,
    command,
    is_retry,
    is_execution,
    started_at::date - date '1970-01-01' as day,
    epoch_us(started_at) // 1000 as started_at,
    duration_seconds as seconds
from main.invocations
where project = $project and environment = $environment and place = $place
order by invocations.started_at, invocation_id
