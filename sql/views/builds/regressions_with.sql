-- Question: which models got slower by my own min_factor (2), min_seconds (3), min_builds (3) and baseline_builds (10)?
create macro main.regressions_with(min_factor := 2, min_seconds := 3, min_builds := 3, baseline_builds := 10) as table
with timed as materialized (
    select environment_id, node_id, is_full_refresh, sequence, execution_time
    from _ledger.builds
    where resource_type = 'model' and execution_time is not null
),

-- Only a model whose latest builds are far above its quickest can have regressed. That spares sorting the rest.
suspects as (
    select environment_id, node_id, is_full_refresh
    from timed
    group by environment_id, node_id, is_full_refresh
    having list_min(arg_max(execution_time, sequence, min_builds))
        >= greatest(min_factor * min(execution_time), min(execution_time) + min_seconds) - 1e-9
),

series as (
    select
        environment_id,
        node_id,
        is_full_refresh,
        sequence,
        execution_time,
        lag(sequence) over by_model as previous_sequence,
        lag(execution_time) over by_model as previous_seconds,
        list(execution_time) over (by_model rows between baseline_builds preceding and 1 preceding) as baseline,
        min(execution_time) over (by_model rows between current row and unbounded following) as quickest_since,
        count(*) over (by_model rows between current row and unbounded following) as slow_builds
    from timed
    semi join suspects using (environment_id, node_id, is_full_refresh)
    window by_model as (partition by environment_id, node_id, is_full_refresh order by sequence)
),

steps as (
    select
        * exclude (baseline),
        list_median(baseline) as before_seconds,
        greatest(min_factor * before_seconds, before_seconds + min_seconds) - 1e-9 as threshold,
        previous_seconds < threshold and execution_time >= min_factor * previous_seconds as is_jump
    from series
    where slow_builds >= min_builds and previous_sequence is not null and quickest_since >= threshold
),

-- The builds just after a step pass the test too, so take the first of them; but of two separate steps, the later.
chosen as materialized (
    select *
    from steps
    qualify row_number() over (
        partition by environment_id, node_id
        order by is_full_refresh, is_jump desc, case when is_jump then -sequence else sequence end
    ) = 1
),

slow as (
    select
        environment_id,
        node_id,
        median(timed.execution_time) as after_seconds,
        arg_max(timed.execution_time, timed.sequence) as latest_seconds
    from chosen
    inner join timed using (environment_id, node_id, is_full_refresh)
    where timed.sequence >= chosen.sequence
    group by environment_id, node_id
),

edited as (
    select environment_id, node_id, list_sort(list(distinct edits.change)) as changes
    from chosen
    inner join _ledger.edits using (environment_id, node_id)
    where edits.change in ('sql', 'config', 'macro')
        and edits.sequence > chosen.previous_sequence
        and edits.sequence <= chosen.sequence
    group by environment_id, node_id
)

select
    nodes.project,
    nodes.environment,
    nodes.unique_id,
    nodes.name,
    round(chosen.before_seconds, 6) as before_seconds,
    round(slow.after_seconds, 6) as after_seconds,
    round(slow.after_seconds / nullif(chosen.before_seconds, 0), 1) as factor,
    slow.latest_seconds,
    chosen.slow_builds,
    first_slow.started_at as first_slow_at,
    case
        when edited.changes is not null then true
        when first_slow.manifest_file_id is not null and last_quick.manifest_file_id is not null then false
    end as code_changed,
    edited.changes,
    chosen.is_full_refresh,
    first_slow.invocation_id as first_slow_invocation_id,
    nodes.file_path,
    nodes.owner
from chosen
inner join slow using (environment_id, node_id)
left join edited using (environment_id, node_id)
inner join _ledger.current_definitions as nodes using (environment_id, node_id)
inner join _ledger.invocations as first_slow on first_slow.sequence = chosen.sequence
inner join _ledger.invocations as last_quick on last_quick.sequence = chosen.previous_sequence
order by nodes.project, nodes.environment, slow.after_seconds - chosen.before_seconds desc, nodes.unique_id;

comment on macro table main.regressions_with is 'Which models got slower by my own min_factor (2), min_seconds (3), min_builds (3) and baseline_builds (10)? One row per model, as in regressions.';
