-- Question: what differed between the manifests that have been compared?
-- One row per pair of compared manifests, node and kind of change.
create table _ledger.manifest_edits (
    old_file_id integer,
    new_file_id integer,
    node_id integer,
    change varchar,
    old_definition_id integer,
    new_definition_id integer,
    macro_node_ids integer[]
);
