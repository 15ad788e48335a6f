-- Question: how has the coverage of the project's own models moved?
select
    day - date '1970-01-01' as day,
    node_count,
    column_count,
    described_percent,
    tested_percent,
    documented_columns_percent,
    tested_columns_percent
from main.coverage_history
where project = $project and environment = $environment and place = $place and day >= $since
    and package_name = project and resource_type = 'model'
order by day
