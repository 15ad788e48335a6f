-- Question: what has the team said that it expects?
-- Key: project, environment, place, kind, subject, starts_at
-- Shows: kind, subject, value, starts_at, ends_at, reason
--| | `kind` | Declared with | `subject` and `value` |
--| | --- | --- | --- |
--| | `max_age`, `ready_by` | `meta.ledger`, in the code that runs | The node, and what it declares |
--| | `pause` | `pause` | The job, or null for all |
--| | `ended schedule` | `accept`, of a late job | The job |
--| | `rename` | `label NAME --env OLD` | The old name |
--| | `production`, `not production`, `apart`, `one place`, `separate places` | `label NAME` with that option | |
create view main.declarations as
with said as (
    select
        project, environment, place, case when max_age is null then 'ready_by' else 'max_age' end as kind,
        unique_id as subject, coalesce(max_age, ready_by) as value, declared_at as starts_at
    from _ledger.promises
    inner join _ledger.places using (place_id)
    inner join _ledger.node_ids using (node_id)
    where withdrawn_at is null and is_judged
    qualify row_number() over (partition by place_id, node_id, max_age is null order by chosen_at desc) = 1
    union all by name
    select project, environment, place, 'pause' as kind, job as subject, starts_at, ends_at, reason from _ledger.pauses
    union all by name
    select project, environment, place, 'ended schedule' as kind, name as subject, ended_at as starts_at, reason
    from _ledger.schedule_ends
    where not is_copy
    union all by name
    select project, new_name as environment, 'rename' as kind, old_name as subject
    from _ledger.environment_renames
    where old_name <> new_name
    union all by name
    select project, environment, label as kind from _ledger.environment_labels
    union all by name
    select project, environment, 'one place' as kind from _ledger.one_place_environments
)

select
    kind,
    subject,
    value,
    starts_at,
    ends_at,
    reason,
    project,
    environment,
    place
from said
order by project, environment, place, kind, subject, starts_at;

comment on view main.declarations is 'What has the team said that it expects? One row per declaration that stands. A null project, environment or place stands for all.';
comment on column main.declarations.kind is 'max_age, ready_by, pause, ended schedule, rename, production, not production, apart, one place or separate places.';
comment on column main.declarations.subject is 'The node, the job, or the old name of the environment.';
comment on column main.declarations.value is 'The age or the deadline.';
comment on column main.declarations.starts_at is 'From when it holds (UTC); null if it always has.';
comment on column main.declarations.ends_at is 'The first moment (UTC) after a pause.';
comment on column main.declarations.reason is 'Why it was declared.';
