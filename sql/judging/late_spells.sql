-- Question: which spells of lateness have ended in some places, from a sequence of each on?
-- The columns after place_id are those of an EndedLateness (see history/jobs/schedules.py). A spell that a failure of its
-- job explains begins when that failure ends, unless the job run that ends the failure does the late work too.
with spells as materialized (
    select *, row_number() over () as number
    from _ledger.late_spells
    inner join (
        select
            unnest(from_json($place_ids, '["BIGINT"]')) as place_id, unnest(from_json($sinces, '["BIGINT"]')) as since
    ) using (place_id)
    inner join (select place_id, first_seen_at from _ledger.places) using (place_id)
    -- Those that ended earlier are of a place that this one superseded.
    where $wanted and resolved_sequence >= since and resolved_at >= first_seen_at
),

failures as (
    select place_id, unnest(sequences[:1]) as sequence, resolved_at, sequences[2] as resolved_sequence
    from _ledger.derived_pieces
    where $wanted and kind in ('failed', 'died', 'cut_short')
),

excuses as (
    select number, max(struct_pack(until := coalesce(resolved_at, 'infinity'), sequence := resolved_sequence)) as last
    from (select number, place_id, unnest(failed_sequences) as sequence from spells)
    inner join failures using (place_id, sequence)
    group by number
),

runs as materialized (
    select place_id, sequence, began_at, job_run_id, check_file_id from _ledger.commands where $wanted
),

-- Checks with no rhythm lapse once the data that they saw is too old, if something else runs after that.
lapses as (
    select number, list(node_id order by node_id) as lapsed_ids, min(too_old_at) as lapsed_at
    from (
        select
            number, spells.place_id, node_id, resolved_sequence,
            try(max_loaded_at + to_seconds(error_after_seconds)) as past_limit_at,
            greatest(late_at, past_limit_at) as too_old_at
        from spells
        inner join runs on runs.sequence = spells.last_sequence
        inner join _ledger.freshness_results on freshness_results.file_id = runs.check_file_id
        where not has_rhythm and list_contains(node_ids, node_id) and status in ('pass', 'warn')
            and past_limit_at is not null
    ) as sources
    semi join runs
        on runs.place_id = sources.place_id and runs.began_at > too_old_at and runs.sequence < resolved_sequence
    group by number
)

select
    spells.place_id, coalesce(lapsed_ids, node_ids), job, has_given_job, request, last_sequence, last_started_at,
    due_at, greatest(late_at, excuses.last.until, lapsed_at) as opened_at, resolved_at, resolved_sequence, ending
from spells
left join excuses using (number)
left join lapses using (number)
left join runs as mending on mending.sequence = excuses.last.sequence
left join runs as closing on closing.sequence = spells.resolved_sequence
where (has_rhythm or lapsed_at is not null) and opened_at < resolved_at
    and coalesce(mending.job_run_id <> closing.job_run_id, true)
order by all;
