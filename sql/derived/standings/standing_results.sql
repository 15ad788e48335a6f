-- Question: which results still bear on how each node stands?
-- One row per place, node and such result: its last success, its last reuse, and all that went wrong since that success.
create table _ledger.standing_results (
    place_id bigint,
    node_id integer,
    sequence bigint,
    -- Jobs overlap, so results are ordered by this. A skip happened when its cause failed.
    ended_at timestamp,
    definition_id integer,
    outcome varchar,
    status varchar,
    failures bigint,
    message varchar
);
