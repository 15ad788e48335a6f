-- Question: which invocations must `prune` keep?
-- The invocations that each environment's current state rests on. `prune` keeps them, however old.
create view _ledger.current_evidence as
with currents as (
    select environment_id, node_id, invocation_id from _ledger.current_entries
),

standings as (
    select * from _ledger.standings semi join currents using (environment_id, node_id)
),

streak_starts as (
    select min(verdicts.sequence) as sequence
    from _ledger.verdicts
    inner join standings using (environment_id, node_id)
    where verdicts.sequence > coalesce(standings.success_sequence, 0)
    group by environment_id, node_id
),

latest_checks as (
    select max(invocations.sequence) as sequence
    from _ledger.invocations
    inner join _ledger.freshness_results on freshness_results.file_id = invocations.sources_file_id
    semi join currents using (environment_id, node_id)
    group by environment_id, node_id
),

needed as (
    select unnest([verdict_sequence, success_sequence, streak_sequences[1], skip_sequence]) as sequence from standings
    union select sequence from _ledger.invocations
        semi join (select environment_id, skipped_since as started_at from standings) using (environment_id, started_at)
    union select sequence from _ledger.invocations semi join _ledger.unbuilt_batches using (invocation_id)
    union select sequence from _ledger.invocations semi join _ledger.dead_jobs using (invocation_id)
    union select sequence from streak_starts
    union select sequence from latest_checks
    union select sequence from _ledger.latest_catalogued semi join currents using (environment_id, node_id)
    union select sequence from _ledger.invocations semi join currents using (invocation_id)
    union select manifest_sequence from _ledger.environments
    union select unnest([
        max(sequence),
        max(sequence) filter (is_execution),
        max(sequence) filter (is_execution and not is_retry),
        max(sequence) filter (sources_file_id is not null)
    ])
    from _ledger.timeline
    group by environment_id
),

batched as materialized (
    select environment_id, node_id, sequence, from_json(batch_results, '{"successful": ["json"], "failed": ["json"]}') as batches
    from _ledger.verdicts
    where batch_results is not null
),

-- Without the run that filled it, a batch that failed in a kept invocation would be missing again.
refills as (
    select min(built.sequence) as sequence
    from (select *, unnest(batches.failed) as batch from batched semi join needed using (sequence)) as failed
    inner join (select *, unnest(batches.successful) as batch from batched) as built using (environment_id, node_id, batch)
    where built.sequence > failed.sequence
    group by environment_id, node_id, batch, failed.sequence
)

select distinct unnest([invocation_id, coalesce(manifest_invocation_id, invocation_id)]) as invocation_id
from _ledger.invocations
where sequence in (from needed) or sequence in (from refills);
