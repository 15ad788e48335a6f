-- Question: how fresh is each source?
select
    unique_id,
    concat_ws('.', source_name, name) as name,
    status,
    case when status = 'pass' then 'success' end as outcome,
    last_status,
    epoch_us(last_checked_at) // 1000 as checked_at,
    age_seconds,
    warn_after_seconds,
    error_after_seconds
from main.source_status
where project = $project and environment = $environment and place = $place
order by status is distinct from 'not checked', age_seconds desc, unique_id
