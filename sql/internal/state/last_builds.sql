-- Question: which manifest was each node last built from?
-- One row per model, seed and snapshot of a manifest, with the manifest that vouches for its relation at a point in time:
-- that of its last successful build. A node that has never run has the environment's first manifest, since no edit
-- before that one is known. A node that has run and never succeeded has none.
create macro _ledger.last_builds(chosen_environment_id, last_sequence, chosen_file_id) as table
with history as (
    select sequence, manifest_file_id
    from _ledger.timeline
    where environment_id = chosen_environment_id and sequence <= last_sequence
),

attempts as (
    select
        node_id,
        -- A borrowed manifest does not say what was built.
        max(sequence) filter (outcome in ('success', 'warning', 'reused') and not is_borrowed) as built_sequence,
        min(sequence) filter (outcome in ('failure', 'skipped')) as failed_sequence
    from _ledger.outcomes
    where environment_id = chosen_environment_id
        and sequence <= last_sequence
        and resource_type in ('model', 'seed', 'snapshot')
    group by node_id
)

select
    definitions.unique_id,
    definitions.resource_type,
    definitions.definition_id,
    attempts.built_sequence is not null as is_built,
    case
        when attempts.built_sequence is not null then history.manifest_file_id
        when attempts.failed_sequence is null then (select arg_min(manifest_file_id, sequence) from history)
    end as evidence_file_id,
    coalesce(attempts.built_sequence, attempts.failed_sequence, 0) as evidence_sequence
from _ledger.entries
inner join _ledger.node_definitions as definitions using (definition_id)
left join attempts on attempts.node_id = entries.node_id
left join history on history.sequence = attempts.built_sequence
where entries.file_id = chosen_file_id
    and definitions.resource_type in ('model', 'seed', 'snapshot')
    and definitions.is_enabled
    and definitions.materialized is distinct from 'ephemeral'
    -- A model imported from another project is built there.
    and definitions.file_path is not null;
