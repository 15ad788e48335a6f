-- Question: what do the jobs of some places say of the nodes that the latest executed manifest lacks?
-- The columns after place_id are those of an OwnJob (see history/problems/departures.py).
with absent as materialized (
    select
        unnest(from_json($place_ids, '["BIGINT"]')) as place_id,
        unnest(from_json($node_ids, '["INTEGER"]')) as node_id,
        unnest(from_json($sequences, '["BIGINT"]')) as sequence
),

runs as materialized (
    select
        place_id, sequence, began_at, ended_at, request, job, coalesce(given_job, request) as name,
        is_step_back, manifest_file_id as file_id
    from (from _ledger.commands where $wanted and executes)
    inner join (select sequence, manifest_file_id from _ledger.invocations where $wanted) using (sequence)
),

jobs as materialized (
    select
        place_id,
        name,
        min(sequence) as first_sequence,
        min(began_at) as first_at,
        min(began_at, 3) as first_starts,
        count(distinct began_at::date) as day_count,
        day_count > 1 as recurs,
        max(struct_pack(sequence, file_id, job, request)) filter (file_id is not null and not is_step_back) as latest,
        max(sequence, 2) filter (not is_step_back) as latest_sequences
    from runs
    group by place_id, name
),

own as materialized (
    select runs.*, jobs.recurs from runs inner join jobs using (place_id, name) semi join absent using (sequence)
),

-- The jobs that have run since.
later as materialized (
    select
        own.sequence,
        jobs.* exclude (latest_sequences),
        list_min(jobs.latest_sequences) > own.sequence as has_run_twice,
        own.name in (jobs.latest.request, jobs.latest.job) or own.job = jobs.latest.job as is_own
    from own
    inner join jobs on jobs.place_id = own.place_id and jobs.latest.sequence > own.sequence
),

own_latest as materialized (
    select sequence, arg_max(latest.file_id, latest.sequence) as file_id from later where is_own group by sequence
),

others as materialized (
    select
        later.sequence, later.name, later.first_at, later.recurs, later.first_sequence > later.sequence as is_new,
        later.has_run_twice, later.day_count, later.latest.file_id, any_value(later.first_starts) as first_starts,
        arg_max(earlier.file_id, earlier.sequence) as earlier_file_id
    from (from later anti join own_latest using (sequence)) as later
    left join runs as earlier
        on earlier.place_id = later.place_id and earlier.name = later.name and earlier.sequence < later.sequence
    where later.recurs or later.first_sequence > later.sequence
    group by
        later.sequence, later.name, later.first_at, later.recurs, later.first_sequence, later.has_run_twice,
        later.day_count, later.latest.file_id
    -- This bounds the work where each command has other words.
    qualify later.recurs or row_number() over (partition by later.sequence order by later.first_at, later.name) <= 20
),

manifests as materialized (
    select file_id from own_latest union select unnest([file_id, earlier_file_id]) from others
),

enabled as materialized (
    select distinct file_id, entries.node_id
    from _ledger.entries_of('manifests') as entries
    semi join (select definition_id from _ledger.definitions where is_enabled) using (definition_id)
    where entries.node_id in (select node_id from absent)
),

without_it as (
    select
        absent.node_id,
        absent.sequence,
        -- One run may be by hand, from an old branch.
        bool_or(
            recurs and has_run_twice and (earlier_file_id, absent.node_id) in (select (file_id, node_id) from enabled)
        ) as has_lost_it,
        bool_or(is_new and day_count >= 3) as has_begun_without,
        bool_or(recurs) as runs_without,
        list_sort(flatten(list(first_starts))) as new_starts
    from absent
    inner join others using (sequence)
    anti join enabled using (file_id, node_id)
    group by absent.node_id, absent.sequence
)

select
    absent.place_id,
    absent.node_id,
    own.ended_at,
    not own.recurs,
    case when own_latest.file_id is not null then enabled.node_id is not null end,
    coalesce(has_lost_it, false),
    coalesce(has_begun_without, false),
    coalesce(runs_without, false),
    coalesce(new_starts, [])
from absent
inner join own using (sequence)
left join own_latest using (sequence)
left join without_it using (node_id, sequence)
left join enabled on enabled.file_id = own_latest.file_id and enabled.node_id = absent.node_id;
