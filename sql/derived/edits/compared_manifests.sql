-- Question: which pairs of manifests have been compared?
-- One row per pair of manifests whose differences are in manifest_edits.
create table _ledger.compared_manifests (
    old_file_id integer,
    new_file_id integer
);
