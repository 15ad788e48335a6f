-- Question: which of the new executions did someone run by hand from an earlier commit?
-- A run is regular if it begins at a usual time of its job, or if its job has run nothing but its commit for half a day.
-- Any other run is a step back if its commit is older than that of the last regular run. So a rollback is none.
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
        given_job,
        coalesce(given_job, request) as name,
        git_sha,
        min(began_at) over (partition by coalesce(job_run_sequence, sequence), git_sha) as job_began_at,
        -- Commits are in the order in which they first ran.
        case when git_sha is not null then min(sequence) over (partition by place_id, git_sha) end as commit_number,
        git_sha is distinct from lag(git_sha) over (partition by place_id, name order by sequence) as changes_commit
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

marked as (
    select
        *,
        max(job_began_at) filter (changes_commit) over (partition by place_id, name order by sequence) as same_since,
        job_began_at - same_since >= interval 12 hours
        or sequence in (select sequence from starts semi join usual using (place_id, name, span, day)) as is_regular
    from runs
    where git_sha is not null
),

compared as (
    select
        *,
        arg_max(commit_number, sequence) filter (is_regular) over (partition by place_id, name order by sequence)
            as own_number,
        arg_max(commit_number, sequence) filter (is_regular) over (partition by place_id order by sequence)
            as any_number
    from marked
)

-- A command that someone has typed for once is compared with the jobs of its place.
select sequence
from compared
inner join touched using (place_id)
where sequence >= since and commit_number < coalesce(own_number, case when given_job is null then any_number end);

update _ledger.commands set is_step_back = true where sequence in (from steps_back);
