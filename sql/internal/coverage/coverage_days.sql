-- Question: which manifest and catalogs did each day end with?
-- One row per place and day on which it ran, with the state that the day ended in:
-- the last manifest, and the catalogs so far. Days with the same state have the same coverage.
create view _ledger.coverage_days as
with states as (
    select
        place_id,
        project,
        environment,
        place,
        started_at::date as day,
        sequence,
        last_value(manifest_file_id ignore nulls) over so_far as manifest_file_id,
        -- Not hash(), whose values may differ between versions of DuckDB.
        coalesce(bit_xor(md5_number_lower(catalog_file_id::varchar)) over so_far, 0) as catalogs,
        lead(started_at::date) over so_far as next_day
    from _ledger.invocations
    window so_far as (partition by place_id order by sequence)
)

select
    place_id,
    project,
    environment,
    place,
    day,
    sequence,
    manifest_file_id,
    md5_number_lower(manifest_file_id || ' ' || catalogs)::ubigint as state_id,
    next_day is null as is_latest
from states
where next_day is distinct from day and manifest_file_id is not null;
