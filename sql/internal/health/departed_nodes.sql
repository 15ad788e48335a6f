-- Question: which nodes have left the project since their last result, and who took their place?
-- Only a later execution can say so: a branch may be parsed or compiled against production.
-- One row per place and such node.
create view _ledger.departed_nodes as
with recursive executed as materialized (
    select * from _ledger.executed_nodes
),

missing as materialized (
    select
        last_results.*,
        executed.node_id is not null or tested.is_enabled is false as is_disabled
    from (
        select place_id, node_id, max(sequence) as sequence, arg_max(definition_id, sequence) as definition_id
        from _ledger.standing_results
        group by place_id, node_id
    ) as last_results
    inner join _ledger.places using (place_id)
    left join executed using (place_id, node_id)
    left join _ledger.definitions on definitions.definition_id = last_results.definition_id
    left join executed as tested on tested.place_id = last_results.place_id and tested.node_id = definitions.tested_node_id
    where places.is_current and places.executed_sequence > last_results.sequence and executed.is_enabled is not true
),

-- Another job's vars may disable a node, so only the job that last ran it can.
own_jobs as materialized (
    select
        missing.place_id,
        missing.node_id,
        arg_max(later.manifest_file_id, later.sequence) as file_id,
        -- A job that is not coming back cannot say.
        any_value(epoch(places.latest_at - ran.finished_at)) / 86400 > case
            when bool_or(one_offs.invocation_id is not null) then 7
            else greatest(35, 4 * max(rhythms.gap_seconds) / 86400)
        end as is_abandoned
    from missing
    inner join _ledger.places using (place_id)
    inner join _ledger.commands as own using (sequence)
    inner join _ledger.invocations as ran using (sequence)
    left join (select place_id, unnest(node_ids) as node_id, gap_seconds from _ledger.rhythms) as rhythms
        on rhythms.place_id = missing.place_id and rhythms.node_id = missing.node_id
    left join _ledger.one_off_commands as one_offs on one_offs.invocation_id = own.invocation_id
    left join (
        select commands.place_id, unnest([request, job]) as name, max(commands.sequence) as sequence,
            arg_max(manifest_file_id, commands.sequence) as manifest_file_id
        from _ledger.commands
        inner join _ledger.invocations using (invocation_id)
        where is_execution and manifest_file_id is not null
        group by commands.place_id, request, job
    ) as later
        on later.place_id = missing.place_id
        and later.name in (coalesce(own.given_job, own.request), own.job)
        and later.sequence > missing.sequence
    where missing.is_disabled
    group by missing.place_id, missing.node_id
),

still_enabled as (
    select own_jobs.place_id, own_jobs.node_id
    from own_jobs
    inner join _ledger.entries_of('own_jobs') using (file_id, node_id)
    inner join _ledger.definitions using (definition_id)
    where definitions.is_enabled
    union all
    select place_id, node_id from own_jobs where file_id is null and not is_abandoned
),

departed as materialized (
    select place_id, node_id, sequence from missing anti join still_enabled using (place_id, node_id)
),

successions as materialized (
    select manifest_steps.place_id, manifest_steps.sequence, node_id, successor_node_id
    from _ledger.manifest_steps
    inner join _ledger.manifest_successions using (old_file_id, new_file_id)
),

heirs as (
    select place_id, node_id, node_id as heir_id, sequence from departed
    union
    select heirs.place_id, heirs.node_id, successions.successor_node_id, successions.sequence
    from heirs
    inner join successions
        on successions.place_id = heirs.place_id and successions.node_id = heirs.heir_id and successions.sequence > heirs.sequence
)

select heirs.place_id, heirs.node_id, arg_max(executed.node_id, heirs.sequence) as successor_node_id
from heirs
left join executed on executed.place_id = heirs.place_id and executed.node_id = heirs.heir_id and executed.is_enabled
group by heirs.place_id, heirs.node_id;
