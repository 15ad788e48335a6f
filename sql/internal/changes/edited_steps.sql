-- Question: which executions ran edited code, and which had last done so before?
-- One row per row of _ledger.manifest_steps whose manifests differ, with the previous such row of its place.
create view _ledger.edited_steps as
select
    place_id,
    sequence,
    old_file_id,
    new_file_id,
    lag(old_file_id) over in_place as earlier_old_file_id,
    lag(new_file_id) over in_place as earlier_new_file_id
from _ledger.manifest_steps
semi join _ledger.manifest_edits using (old_file_id, new_file_id)
window in_place as (partition by place_id order by sequence);
