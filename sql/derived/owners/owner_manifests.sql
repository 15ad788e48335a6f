-- Question: which manifests is the table of owners made from?
-- One row per invocation with a manifest of its own.
create table _ledger.owner_manifests (
    place_id bigint,
    sequence bigint,
    file_id integer
);
