-- Question: what was the coverage of each day?
-- One row per place, day, package and resource type: past days as stored, the latest as it stands.
create view _ledger.coverage_by_day as
with latest_days as (
    select * from _ledger.coverage_days where is_latest
),

sums as (
    select * from _ledger.sum_coverage('latest_days')
    union all by name
    select * from _ledger.coverage_sums anti join latest_days using (state_id)
)

select
    coverage_days.project,
    coverage_days.environment,
    coverage_days.place,
    coverage_days.day,
    coverage_days.is_latest,
    sums.* exclude (state_id),
    round(100 * sums.described_nodes / sums.node_count, 1) as described_percent,
    round(100 * sums.tested_nodes / sums.node_count, 1) as tested_percent,
    round(100 * sums.documented_columns / nullif(sums.column_count, 0), 1) as documented_columns_percent,
    round(100 * sums.tested_columns / nullif(sums.column_count, 0), 1) as tested_columns_percent
from _ledger.coverage_days
inner join sums using (state_id);
