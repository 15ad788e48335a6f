-- Question: what are the rows of _ledger.skip_spans for some places, from a sequence on?
insert into _ledger.skip_spans by name
with runs as materialized (
    select place_id, sequence, began_at, job_run_id, run_file_id as file_id from _ledger.commands where $wanted
),

groups as materialized (
    select runs.*, node_ids, node_ids[1] as first_node_id, cause_node_ids
    from runs
    inner join _ledger.skip_groups using (file_id)
),

skips as materialized (
    select skipped.*, coalesce(has_departed, false) as has_departed
    from (select place_id, sequence, first_node_id, unnest(node_ids) as node_id from groups) as skipped
    left join _ledger.absent_nodes using (place_id, node_id)
),

next_results as (
    select
        node_id,
        sequence,
        definition_id,
        lead(struct_pack(ended_at, sequence)) over (partition by place_id, node_id order by sequence) as following
    from _ledger.outcomes
    where $wanted and is_execution and resource_type <> 'operation' and node_id in (select node_id from skips)
),

done as (
    select
        sequence,
        first_node_id,
        bool_and(following is not null or has_departed) as is_done,
        case when is_done then max(following) end as last,
        list(node_id order by node_id) filter (following is null and has_departed) as departed_node_ids
    from skips
    inner join next_results using (node_id, sequence)
    anti join (from _ledger.definitions where materialized = 'ephemeral') as ephemeral using (definition_id)
    group by sequence, first_node_id
),

causes as (
    select
        causes.*,
        min(struct_pack(ended_at := resolved_at, sequence := resolved_sequence))
            filter (resolved_at is not null) as mending
    from (
        select place_id, sequence, began_at, first_node_id, unnest(cause_node_ids) as cause_node_id from groups
    ) as causes
    left join (
        select place_id, node_id, resolved_at, resolved_sequence from _ledger.ended_streaks
        union all
        -- A cause that left the project was mended by the run that showed that.
        select pieces.place_id, node_id, resolved_at, max(runs.sequence)
        from _ledger.incident_pieces as pieces
        inner join runs on runs.place_id = pieces.place_id and runs.began_at <= pieces.resolved_at
        where ending = 'removed' and kind in ('failed', 'warned')
        group by pieces.place_id, node_id, resolved_at
    ) as streaks
        on streaks.place_id = causes.place_id
        and streaks.node_id = causes.cause_node_id
        and streaks.resolved_at > causes.began_at
        -- An earlier run that was still going has not mended what failed in this one.
        and streaks.resolved_sequence >= causes.sequence
    group by all
),

freed as (
    select *, case when count(mending) over same = count(*) over same then max(mending) over same end as freeing
    from causes
    window same as (partition by sequence, first_node_id)
)

select
    freed.place_id,
    freed.sequence,
    cause_node_id,
    first_node_id,
    freed.began_at as since,
    case
        when cause_node_id is null then freed.began_at
        when mending = freeing and coalesce(done.last.ended_at > freeing.ended_at, not is_done)
            and freeing_run.job_run_id is distinct from done_run.job_run_id then freeing.ended_at
    end as freed_at,
    case when is_done then coalesce(done.last.ended_at, freed.began_at) end as done_at,
    departed_node_ids
from freed
inner join done using (sequence, first_node_id)
left join runs as freeing_run on freeing_run.sequence = freeing.sequence
left join runs as done_run on done_run.sequence = done.last.sequence;
