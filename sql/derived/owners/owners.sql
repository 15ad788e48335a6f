-- Question: who owns each node, removed ones too?
-- One row per place and node or group that it has ever enabled, by its last definition there.
create table _ledger.owners (
    place_id bigint,
    node_id integer,
    definition_id integer,
    group_name varchar,
    owner varchar,
    owner_emails varchar[]
);
