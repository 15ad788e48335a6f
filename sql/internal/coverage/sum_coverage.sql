-- Question: what does coverage add up to?
-- One row per state, package and resource type. `days` names a relation of rows of coverage_days.
create macro _ledger.sum_coverage(days) as table
select
    state_id,
    package_name,
    resource_type,
    count(*) as node_count,
    count(*) filter (is_described) as described_nodes,
    count(*) filter (is_tested) as tested_nodes,
    sum(column_count)::bigint as column_count,
    sum(documented_columns)::bigint as documented_columns,
    sum(tested_columns)::bigint as tested_columns
from _ledger.cover_nodes(days)
group by state_id, package_name, resource_type;
