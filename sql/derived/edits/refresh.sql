-- Question: which pairs of manifests are new, and how do they differ?
-- Compare each pair of consecutive executed manifests once.
delete from _ledger.compared_manifests
where (old_file_id, new_file_id) not in (select (old_file_id, new_file_id) from _ledger.manifest_steps);

delete from _ledger.manifest_edits
where (old_file_id, new_file_id) not in (select (old_file_id, new_file_id) from _ledger.compared_manifests);

delete from _ledger.manifest_successions
where (old_file_id, new_file_id) not in (select (old_file_id, new_file_id) from _ledger.compared_manifests);

create or replace temp table uncompared as
select old_file_id, new_file_id from _ledger.manifest_steps
except
select old_file_id, new_file_id from _ledger.compared_manifests;

insert into _ledger.manifest_edits by name
select * from _ledger.compare_manifests('uncompared');

insert into _ledger.manifest_successions by name
select * from _ledger.find_successors('uncompared');

insert into _ledger.compared_manifests by name
select * from uncompared;
