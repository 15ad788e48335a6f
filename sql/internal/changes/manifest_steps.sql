-- Question: which manifest is each execution's compared with?
-- Only an execution's own manifest shows what ran: an edit that was merely parsed or compiled is not yet a change.
-- One row per such execution but the first of its environment, with the manifest of the one before.
create view _ledger.manifest_steps as
select
    invocation_id,
    environment_id,
    project,
    environment,
    sequence,
    started_at,
    manifest_file_id as new_file_id,
    lag(manifest_file_id) over executed as old_file_id,
    lag(invocation_id) over executed as previous_invocation_id
from _ledger.timeline
where is_execution and manifest_file_id is not null
window executed as (partition by environment_id order by sequence)
qualify old_file_id is not null;
