-- Question: what time is it?
-- One row, in UTC. `--now` sets the variable.
create view _ledger.clock as
select coalesce(getvariable('dbt_ledger_now')::timestamp, make_timestamp(epoch_us(now()))) as now;
