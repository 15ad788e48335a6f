-- Question: which tests are failing now, and since when?
-- Key: project, environment, unique_id
create view main.failing_tests as
with recoveries as (
    select environment_id, node_id, max(sequence) as passed_sequence, max(started_at) as last_passed_at
    from _ledger.verdicts
    where status = 'pass'
    group by environment_id, node_id
),

streaks as (
    select
        environment_id,
        node_id,
        min(verdicts.started_at) as failing_since,
        count(*) as consecutive_failures,
        max(verdicts.started_at) as last_failed_at,
        max(recoveries.last_passed_at) as last_passed_at,
        arg_max(verdicts.invocation_id, verdicts.sequence) as invocation_id,
        arg_max(verdicts.status, verdicts.sequence) as status,
        arg_max_null(verdicts.failures, verdicts.sequence) as failures,
        arg_max_null(verdicts.message, verdicts.sequence) as message
    from _ledger.verdicts
    left join recoveries using (environment_id, node_id)
    where verdicts.resource_type in ('test', 'unit_test')
        and verdicts.status in ('fail', 'error', 'warn')
        and verdicts.sequence > coalesce(recoveries.passed_sequence, 0)
    group by environment_id, node_id
)

select
    nodes.project,
    nodes.environment,
    nodes.unique_id,
    nodes.name,
    streaks.status,
    streaks.failures,
    streaks.failing_since,
    streaks.consecutive_failures,
    streaks.last_failed_at,
    streaks.last_passed_at,
    nodes.tested_unique_id,
    nodes.column_name,
    nodes.test_name,
    nodes.severity,
    streaks.message,
    nodes.file_path,
    nodes.owner,
    streaks.invocation_id
from streaks
inner join _ledger.current_definitions as nodes using (environment_id, node_id)
order by nodes.project, nodes.environment, streaks.status = 'warn', streaks.failing_since, nodes.unique_id;

comment on view main.failing_tests is 'Which tests are failing now, and since when? One row per current test whose latest verdict is fail, error or warn.';
comment on column main.failing_tests.status is 'Its latest verdict: fail, error or warn.';
comment on column main.failing_tests.failing_since is 'The start (UTC) of the invocation that began this streak.';
comment on column main.failing_tests.consecutive_failures is 'Its verdicts since it last passed. A skip neither ends nor extends the streak.';
comment on column main.failing_tests.last_failed_at is 'The start (UTC) of the invocation of its latest verdict.';
comment on column main.failing_tests.last_passed_at is 'The start (UTC) of the last invocation in which it passed; null if it never has.';
comment on column main.failing_tests.column_name is 'The column or expression that a generic test checks.';
comment on column main.failing_tests.invocation_id is 'The invocation of its latest verdict.';
