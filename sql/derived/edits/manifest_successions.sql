-- Question: which new node took the place of a removed one?
-- One row per pair of compared manifests and removed node that has a successor.
create table _ledger.manifest_successions (
    old_file_id integer,
    new_file_id integer,
    node_id integer,
    successor_node_id integer
);
