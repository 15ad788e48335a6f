-- Question: which models got slower, and did an edit do it?
-- Key: project, environment, unique_id
create view main.regressions as
select
    project,
    environment,
    unique_id,
    name,
    before_seconds,
    after_seconds,
    factor,
    latest_seconds,
    slow_builds,
    first_slow_at,
    code_changed,
    changes,
    is_full_refresh,
    first_slow_invocation_id,
    file_path,
    owner
from main.regressions_with();

comment on view main.regressions is 'Which models got slower, and did an edit do it? One row per current model whose time has doubled and grown by 3 seconds, for 3 builds or more and every build since.';
comment on column main.regressions.before_seconds is 'The median of up to 10 builds before the step.';
comment on column main.regressions.after_seconds is 'The median of the builds since.';
comment on column main.regressions.factor is 'after_seconds over before_seconds.';
comment on column main.regressions.latest_seconds is 'Its latest build.';
comment on column main.regressions.slow_builds is 'The builds since the step, all of them slow.';
comment on column main.regressions.first_slow_at is 'The start (UTC) of the first slow invocation.';
comment on column main.regressions.code_changed is 'Its SQL, config or macros changed between the last quick build and the first slow one; null if either has no manifest to tell.';
comment on column main.regressions.changes is 'Which of sql, config and macro changed there.';
comment on column main.regressions.is_full_refresh is 'The step is among its full refreshes, which are compared only with each other.';
comment on column main.regressions.first_slow_invocation_id is 'The first slow invocation.';
