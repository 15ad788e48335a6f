-- Question: what are these problems called, whose are they, and which is worst?
-- `found` names a relation in the columns of causes_at. One row per problem, with all that any reader shows.
create macro _ledger.describe_problems(found) as table
select
    places.project,
    places.environment,
    places.place,
    -- A flaky test and a changed table have no single start.
    left(md5(json_array(
        places.project, places.environment, places.place, problems.identity,
        case when problems.kind not in ('flaky', 'schema', 'late', 'slower', 'maybe_slower') then epoch_us(problems.since) end
    )::varchar), 16) as problem_id,
    row_number() over (
        partition by problems.place_id
        order by
            list_position(['failure', 'warning', 'note'], problems.severity),
            list_position(
                [
                    'no_run', 'old', 'died', 'cut_short', 'late', 'failed', 'failed_batches', 'skipped', 'stale', 'warned',
                    'unchecked', 'shrank', 'slower', 'schema', 'flaky', 'maybe_slower'
                ],
                problems.kind
            ),
            len(problems.exposure_unique_ids) desc nulls last,
            len(problems.blocked_unique_ids) desc nulls last,
            problems.weight desc,
            problems.since desc,
            problems.identity
    ) as rank,
    problems.kind,
    problems.severity,
    node_ids.unique_id,
    node_ids.resource_type,
    coalesce(nodes.name, node_ids.name, problems.job) as name,
    array_to_string(problems.phrase, '') as summary,
    problems.since,
    coalesce(problems.is_new, problems.since > places.latest_at - interval 20 hours) as is_new,
    false as is_accepted,
    nodes.owner,
    coalesce(problems.job, commands.job) as job,
    problems.status,
    problems.consecutive_failures,
    problems.failures,
    problems.message,
    problems.exit_code,
    coalesce(problems.edited_unique_ids, []) as edited_unique_ids,
    len(coalesce(problems.blocked_unique_ids, [])) as blocked_nodes,
    coalesce(problems.blocked_unique_ids, []) as blocked_unique_ids,
    coalesce(problems.exposure_unique_ids, []) as exposure_unique_ids,
    nodes.file_path,
    problems.invocation_id,
    problems.place_id,
    commands.job_run_id,
    problems.phrase,
    problems.remark
from query_table(found) as problems
inner join _ledger.places on places.place_id = problems.place_id
left join _ledger.node_ids on node_ids.node_id = problems.node_id
left join _ledger.last_definitions as nodes on nodes.place_id = problems.place_id and nodes.node_id = problems.node_id
left join _ledger.commands on commands.invocation_id = problems.invocation_id;
