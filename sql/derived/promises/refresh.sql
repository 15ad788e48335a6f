-- Question: which deadlines and ages do the new executed manifests declare?
select exists (
    select 1 from _ledger.declarations where ready_by is not null or max_age is not null
    union all
    select 1 from _ledger.promise_periods
);

-- A run that is loaded late may fall within a period, and split it.
create or replace temp table starting_over as
select place_id
from touched
where is_revised
    or since <= (select max(last_sequence) from _ledger.promise_periods as own where own.place_id = touched.place_id);

create or replace temp table periods as
with runs as (
    select
        place_id,
        sequence,
        started_at,
        manifest_file_id,
        row_number() over in_order as run_number,
        lag(sequence, 1, 0) over in_order as previous_sequence
    from _ledger.invocations
    inner join touched using (place_id)
    anti join (select sequence from _ledger.commands where is_step_back) using (sequence)
    where is_execution and manifest_file_id is not null
    window in_order as (partition by place_id order by sequence)
    qualify sequence >= since or place_id in (from starting_over)
),

-- The unbroken series of runs that had a page.
pages as (
    select
        place_id, page_id, min(started_at) as declared_at, max(started_at) as last_at, max(sequence) as last_sequence,
        min(previous_sequence) as lacked_sequence
    from (
        select
            runs.*,
            page_id,
            run_number - dense_rank() over (partition by place_id, page_id order by sequence) as series
        from runs
        inner join _ledger.manifest_pages on manifest_pages.file_id = runs.manifest_file_id
    )
    group by place_id, page_id, series
),

promised as (
    select definition_id, ready_by, ready_time, time_zone, weekdays from _ledger.declarations where ready_by is not null
    union all by name
    select definition_id, max_age, max_age_seconds from _ledger.declarations where max_age is not null
),

sightings as (
    select place_id, node_id, promised.* exclude (definition_id), declared_at, last_at, last_sequence, lacked_sequence
    from pages
    inner join _ledger.page_entries using (page_id)
    inner join promised using (definition_id)
    union all
    from _ledger.promise_periods semi join touched using (place_id) anti join starting_over using (place_id)
),

compared as (
    select
        *,
        coalesce(lacked_sequence > max(last_sequence) over earlier, true) as follows_a_gap,
        follows_a_gap and coalesce(declared_at - max(last_at) over earlier > interval 26 hours, true) as begins
    from sightings
    window earlier as (
        partition by place_id, node_id, ready_by, max_age order by lacked_sequence
        rows between unbounded preceding and 1 preceding
    )
),

numbered as (
    select *, count(*) filter (begins) over in_order as period
    from compared
    window in_order as (partition by place_id, node_id, ready_by, max_age order by lacked_sequence)
)

select
    place_id, node_id, ready_by, ready_time, time_zone, weekdays, max_age, max_age_seconds,
    min(declared_at) as declared_at,
    max(last_at) as last_at,
    max(last_sequence) as last_sequence,
    max(lacked_sequence) filter (follows_a_gap) as lacked_sequence
from numbered
group by place_id, node_id, ready_by, ready_time, time_zone, weekdays, max_age, max_age_seconds, period;

delete from _ledger.promise_periods where place_id in (select place_id from touched);
insert into _ledger.promise_periods from periods;
