-- Question: by which schedule is a job late, where did it keep that schedule, and has it stopped altogether?
with source as (
    select node_id from _ledger.node_ids where unique_id = $identity
),

overdue as (
    select job, min(gap_seconds) as gap_seconds, min(due_at) as due_at, max(last_sequence) as last_sequence
    from _ledger.due_work
    where $wanted and late_at < $now and (
        identity = $identity
        -- Late checks are shown as the sources that have lapsed for want of them.
        or (kind = 'late' and job = $freshness and explained_from <= $now and list_contains(node_ids, (from source)))
    )
    group by job
)

select
    -- A place that has taken over from that one may yet turn out to be a trial.
    project,
    environment,
    place,
    place_id,
    job,
    gap_seconds,
    not exists (
        from _ledger.commands
        where $wanted and began_at between overdue.due_at and $now
            and (commands.job = overdue.job or (overdue.job = $freshness and check_file_id is not null))
    ) as is_whole_job
from overdue
inner join (select sequence as last_sequence, project, environment, place, place_id from _ledger.invocations)
    using (last_sequence);
