-- Question: which environments are there, and what is the latest of each?
-- "Now" is an environment's latest invocation, not the wall clock. One row per project and environment.
create view _ledger.environments as
select
    environment_id,
    project,
    environment,
    max(started_at) as latest_at,
    max(started_at) - interval 30 days as recent_since,
    max(sequence) filter (manifest_file_id is not null) as manifest_sequence,
    arg_max(manifest_file_id, sequence) as manifest_file_id,
    arg_max(invocation_id, sequence) filter (manifest_file_id is not null) as manifest_invocation_id
from _ledger.invocations
group by environment_id, project, environment;
