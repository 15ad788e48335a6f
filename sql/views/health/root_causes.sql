-- Question: what is wrong now, and whom does it hit?
-- Key: project, environment, problem, unique_id
create view main.root_causes as
with problems as materialized (
    select * from _ledger.problems
),

-- A failure is old news once a later job of the same command has met it again. A retry is no later job.
repeated as (
    select streaks.environment_id, streaks.cause_node_id
    from (select environment_id, cause_node_id, unnest(streak_sequences) as sequence from problems) as streaks
    inner join _ledger.attempts using (sequence)
    group by streaks.environment_id, streaks.cause_node_id, attempts.command
    having count(distinct attempts.job_id) > 1
),

edited as (
    select suspects.environment_id, suspects.cause_node_id, list_sort(list(distinct node_ids.unique_id)) as edited_unique_ids
    from (
        select *, unnest(list_append(parent_node_ids, cause_node_id)) as node_id from problems where problem in ('failed', 'warned')
    ) as suspects
    inner join _ledger.edits using (environment_id, node_id)
    inner join _ledger.node_ids using (node_id)
    where edits.change not in ('docs', 'removed')
        and edits.sequence > coalesce(suspects.success_sequence, suspects.streak_sequences[1] - 1)
        and edits.sequence <= suspects.streak_sequences[1]
    group by suspects.environment_id, suspects.cause_node_id
)

select
    project,
    environment,
    row_number() over (
        partition by environment_id
        order by
            problem = 'warned' or (problem = 'stale' and status = 'warn'),
            list_position(['failed', 'failed_batches', 'skipped', 'stale', 'warned'], problem),
            len(exposure_unique_ids) desc,
            len(blocked_unique_ids) desc,
            since desc,
            unique_id
    ) as rank,
    problem,
    unique_id,
    resource_type,
    name,
    status,
    since,
    consecutive_failures,
    since > latest_at - interval 20 hours
        and not exists (
            select 1 from repeated
            where repeated.environment_id = problems.environment_id and repeated.cause_node_id = problems.cause_node_id
        ) as is_new,
    failures,
    message,
    coalesce(edited.edited_unique_ids, []) as edited_unique_ids,
    len(blocked_unique_ids) as blocked_nodes,
    blocked_unique_ids,
    exposure_unique_ids,
    file_path,
    owner,
    invocation_id
from problems
left join edited using (environment_id, cause_node_id)
order by project, environment, rank;

comment on view main.root_causes is 'What is wrong now, and whom does it hit? One row per problem and node that causes it, worst first.';
comment on column main.root_causes.rank is '1 for the worst of its environment: by kind of problem, then by the exposures and nodes that it hits.';
comment on column main.root_causes.problem is 'failed, failed_batches (a later success left them missing), skipped (nodes are still unbuilt, though their cause no longer fails), stale or warned.';
comment on column main.root_causes.unique_id is 'The cause; null for skips that no failure above them explains.';
comment on column main.root_causes.status is 'The standing verdict of the cause; null for skipped.';
comment on column main.root_causes.since is 'The start (UTC) of the invocation in which the problem began.';
comment on column main.root_causes.consecutive_failures is 'The verdicts or checks in its streak.';
comment on column main.root_causes.is_new is 'It began within 20 hours of the latest invocation, and no later job of the same command has failed on it again.';
comment on column main.root_causes.failures is 'The rows that a test found, or the batches that are missing.';
comment on column main.root_causes.edited_unique_ids is 'Which of the cause and its parents were added or edited between its last success and the start of the problem.';
comment on column main.root_causes.blocked_nodes is 'How many nodes it left skipped that have not run since.';
comment on column main.root_causes.blocked_unique_ids is 'Those nodes.';
comment on column main.root_causes.exposure_unique_ids is 'The exposures below the cause, the node that it tests, or what it blocked. Empty for warned.';
comment on column main.root_causes.invocation_id is 'The invocation that last showed the problem.';
