-- Question: which runs are rhythms learnt from?
-- The last weeks of each command, its first and last few runs, and the last weeks of those that followed no edit: as they stand
-- now, and as they stood when the command last let some nodes go. Those are recent.
-- The others are as they stood at a place's `since`, and all after it.
-- The columns after the third are those of a PastRun (see history/jobs/past_runs.py).
with changes as (
    select unnest(from_json($place_ids, '["BIGINT"]')) as place_id, unnest(from_json($sinces, '["BIGINT"]')) as since
),

-- A place goes on with the schedules of those that it superseded.
sources as (
    select place_id as source_id, place_id from changes
    union all
    select place_id, heir_id from _ledger.places where heir_id in (select place_id from changes)
),

after_edits as (
    select sequence
    from (from _ledger.manifest_steps where $wanted)
    semi join _ledger.manifest_edits using (old_file_id, new_file_id)
),

here as materialized (
    select
        sources.place_id, sequence, began_at, ended_at, job, job_run_id, request, invocation_id, given_job,
        teaches_rhythm, is_whole, executes, run_file_id, run_size, check_file_id, check_size, follows_sources,
        dropped_node_ids, is_step_back, command, ending <> 'complete' as has_stopped,
        bool_or(sequence in (from after_edits)) over (partition by coalesce(job_run_sequence, sequence))
            as follows_an_edit,
        max(case when role in ('first', 'step') then ended_at end) over (partition by job_run_sequence)
            as job_ended_at
    from (from _ledger.commands where $wanted) as commands
    inner join sources on sources.source_id = commands.place_id
),

runs as (
    select
        place_id, sequence, began_at, ended_at, greatest(ended_at, job_ended_at) - began_at as duration, job,
        job_run_id, request, invocation_id, run_file_id as file_id, given_job, run_size as size, teaches_rhythm,
        is_whole, false as is_check,
        has_stopped or run_file_id in (select file_id from _ledger.run_summaries where failed_nodes > 0) as has_failed,
        follows_sources, dropped_node_ids, is_step_back, follows_an_edit, null as check_request
    from here
    where executes
    union all
    select
        place_id, sequence, began_at, ended_at, ended_at - began_at, $freshness, invocation_id, $freshness,
        invocation_id, check_file_id, given_job, check_size, check_file_id is not null, false, true, has_stopped, false,
        null, false, follows_an_edit, request
    from here
    where check_file_id is not null or (command = 'freshness' and has_stopped)
),

numbered as (
    select
        *,
        min(began_at) over (partition by place_id) as first_run_at,
        max(began_at) over (partition by place_id) as last_run_at,
        count(*) over (partition by place_id, given_job, request, size) as run_count,
        row_number() over alike as run_number,
        struct_pack(
            day_number := dense_rank() over alike_by_day,
            began_at,
            unedited_days := count(distinct case when not follows_an_edit then began_at::date end) over alike,
            unedited_at := max(case when not follows_an_edit then began_at end) over alike
        ) as position,
        coalesce(lead(dropped_node_ids is not null) over alike, true) as ends_a_window,
        coalesce(lead(sequence) over alike >= since, true) and sequence < since as ends_before_the_change
    from runs
    inner join changes using (place_id)
    window
        alike as (partition by place_id, given_job, request, size order by sequence),
        alike_by_day as (partition by place_id, given_job, request, size order by began_at::date)
),

placed as (
    select
        *,
        min(case when ends_a_window then position end) over later as window_end,
        min(case when ends_before_the_change then position end) over later as earlier_end
    from numbered
    -- This bounds the work where each command has other words.
    where run_count >= 3 or last_run_at - began_at <= $longest_silence
    window later as (partition by place_id, given_job, request, size order by sequence desc)
)

select
    place_id,
    greatest(first_run_at, pruned_before),
    run_number <= $first_runs
        or window_end.day_number - position.day_number <= $learnt_days
        or window_end.began_at - began_at <= $learnt_span
        or (not follows_an_edit and window_end.unedited_days - position.unedited_days <= $learnt_days)
        or (not follows_an_edit and window_end.unedited_at - began_at <= $learnt_span) as is_recent,
    sequence, began_at, ended_at, duration, job, job_run_id, request, invocation_id, file_id, given_job, size,
    teaches_rhythm, is_whole, is_check, coalesce(has_failed, false), follows_sources, dropped_node_ids, is_step_back,
    follows_an_edit, check_request
from placed
left join (
    select place_id, pruned_before from _ledger.pruned_until inner join _ledger.place_spans using (project, environment)
) as pruned using (place_id)
where is_recent or sequence >= since
    or earlier_end.day_number - position.day_number <= $learnt_days or earlier_end.began_at - began_at <= $learnt_span
    or (not follows_an_edit and earlier_end.unedited_days - position.unedited_days <= $learnt_days)
    or (not follows_an_edit and earlier_end.unedited_at - began_at <= $learnt_span)
order by sequence, is_check;
