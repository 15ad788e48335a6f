-- Question: which past days' coverage is new?
-- The latest day of each place is still changing, so coverage_history computes that one as it is asked.
delete from _ledger.coverage_sums
where state_id not in (select state_id from _ledger.coverage_days);

insert into _ledger.coverage_sums by name
with unsummed as (
    select distinct on (state_id) *
    from _ledger.coverage_days
    anti join _ledger.coverage_sums using (state_id)
    where not is_latest
)

select * from _ledger.sum_coverage('unsummed');
