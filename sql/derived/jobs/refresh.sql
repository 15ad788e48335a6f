-- Question: which of the new executions step back to an earlier commit, as a run by hand or a repeated pipeline does?
-- Their commit is not the newest of the place, nor new to their job. But a rollback or a pinned release is no step back:
-- it runs when its job usually does, or nothing else has run for half a day.
select exists (
    select place_id
    from (
        select place_id, min(sequence) as first_sequence, max(sequence) as last_sequence, since
        from _ledger.invocations
        inner join touched using (place_id)
        where is_execution and git_sha is not null
        group by place_id, git_sha, since
    )
    qualify last_sequence >= since and last_sequence > lead(first_sequence) over (
        partition by place_id order by first_sequence
    )
);

create or replace temp table steps_back as
with runs as materialized (
    select
        place_id,
        sequence,
        job_run_sequence,
        coalesce(given_job, request) as name,
        git_sha,
        min(began_at) over (partition by coalesce(job_run_sequence, sequence), git_sha) as job_began_at,
        -- Commits are in the order in which they first ran.
        min(sequence) over (partition by place_id, git_sha) as commit_sequence,
        git_sha is distinct from lag(git_sha) over (partition by place_id order by sequence) as changes_commit
    from (from _ledger.commands semi join touched using (place_id) where executes)
    inner join (select sequence, git_sha from _ledger.invocations semi join touched using (place_id)) using (sequence)
),

-- Spans of 20 minutes begin every 10, so starts that are 10 minutes apart share one.
starts as materialized (
    select
        place_id,
        name,
        sequence,
        epoch(job_began_at)::bigint // 600 + shift as tick,
        tick // 144 as day,
        tick % 144 as span
    from runs
    cross join (values (0), (1)) as shifts (shift)
),

-- The job began in the same span on two earlier days. A monthly job has those within ten weeks.
usual as (
    select place_id, name, span, day
    from (select distinct place_id, name, span, day from starts)
    qualify day - lag(day, 2) over (partition by place_id, name, span order by day) <= 70
),

-- A queue or a sensor may hold a daily job up for hours.
daily as (
    select place_id, name, job_began_at
    from (select distinct place_id, name, job_began_at from runs)
    window in_order as (partition by place_id, name order by job_began_at)
    qualify job_began_at - lag(job_began_at) over in_order between interval 20 hours and interval 28 hours
        and job_began_at - lag(job_began_at, 2) over in_order between interval 44 hours and interval 52 hours
),

on_schedule as (
    select sequence from starts semi join usual using (place_id, name, span, day)
    union all
    select sequence from runs semi join daily using (place_id, name, job_began_at)
),

compared as (
    select
        *,
        max(commit_sequence) over in_place as newest_sequence,
        coalesce(commit_sequence > max(commit_sequence) over earlier, false) as is_new_to_job,
        job_began_at - max(job_began_at) filter (changes_commit) over in_place >= interval 12 hours as has_lasted
    from runs
    where git_sha is not null
    window
        in_place as (partition by place_id order by sequence),
        earlier as (partition by place_id, name order by sequence rows between unbounded preceding and 1 preceding)
)

select sequence
from compared
inner join touched using (place_id)
where sequence >= since
    and commit_sequence < newest_sequence
    and not (is_new_to_job or has_lasted)
    -- The later steps of a job keep its commit, though a merge has overtaken it.
    and (sequence not in (from on_schedule) or job_run_sequence < newest_sequence);

update _ledger.commands set is_step_back = true where sequence in (from steps_back);
