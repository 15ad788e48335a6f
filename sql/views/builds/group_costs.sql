-- Question: what does each group use, in time, bytes and slots?
-- Key: project, environment, place, day, group_name
create view main.group_costs as
select
    places.project,
    places.environment,
    places.place,
    costs.day,
    definitions.group_name,
    count(*) as model_count,
    sum(costs.run_count)::bigint as run_count,
    round(fsum(costs.total_seconds), 6) as total_seconds,
    sum(costs.bytes_processed)::bigint as bytes_processed,
    sum(costs.bytes_billed)::bigint as bytes_billed,
    sum(costs.slot_ms)::bigint as slot_ms
from _ledger.daily_costs as costs
inner join _ledger.places using (place_id)
left join _ledger.definitions using (definition_id)
group by all
order by project, environment, place, day desc, group_name;

comment on view main.group_costs is 'What does each group use, in time, bytes and slots? One row per day and group.';
comment on column main.group_costs.group_name is 'The dbt group; null for models that are in none.';
comment on column main.group_costs.model_count is 'Its models, seeds and snapshots that ran.';
comment on column main.group_costs.run_count is 'The times that they ran, failures included.';
comment on column main.group_costs.total_seconds is 'The time of them all.';
