-- Question: which models got slower, and did an edit do it?
-- Key: project, environment, place, unique_id
-- Shows: name, before_seconds, after_seconds, first_slow_at, code_changed
--| A regression is a rise to at least twice an earlier level, and 3 seconds more, for 3 builds or more and 70% of those since. The
--| earlier level is the median of up to 10 builds: those before a step or, for a creep, those of one to three months ago. So one quick
--| day a week hides nothing. After 30 days the new level is the norm. Full refreshes are compared only with each other.
--| `code_changed` also sees compiled SQL, dates aside, and so a changed var. If `code_changed` is false, look at the model's inputs and at the warehouse.
create view main.regressions as
select
    name,
    version,
    before_seconds,
    after_seconds,
    first_slow_at,
    code_changed,
    unique_id,
    factor,
    latest_seconds,
    slow_builds,
    changes,
    is_full_refresh,
    first_slow_invocation_id,
    file_path,
    owner,
    project,
    environment,
    place
from main.regressions_with();

comment on view main.regressions is 'Which models got slower, and did an edit do it? One row per current model whose time has doubled and grown by 3 seconds, by a step or a creep, for 3 builds or more. After 30 days that is its norm. For smaller slowdowns, use regressions_with(min_factor := 1.3, min_seconds := 0).';
comment on column main.regressions.before_seconds is 'The median of up to 10 builds before the step or, for a creep, at an earlier time.';
comment on column main.regressions.after_seconds is 'The median of the builds since.';
comment on column main.regressions.factor is 'after_seconds over before_seconds.';
comment on column main.regressions.latest_seconds is 'Its latest build.';
comment on column main.regressions.slow_builds is 'The slow builds since then.';
comment on column main.regressions.first_slow_at is 'The start (UTC) of the first slow invocation.';
comment on column main.regressions.code_changed is 'Its SQL, config, macros or compiled SQL changed between the last quick build and the first slow one; null if either has no manifest to tell.';
comment on column main.regressions.changes is 'Which of sql, config and macro changed there; compiled if only its compiled SQL did, as with a var.';
comment on column main.regressions.is_full_refresh is 'The step is among its full refreshes, which are compared only with each other.';
comment on column main.regressions.first_slow_invocation_id is 'The first slow invocation.';
