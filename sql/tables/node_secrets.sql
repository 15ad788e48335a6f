-- Question: which secrets has each node named in its own meta or config?
-- One row per node and secret: enough to recognise the whole value in a later result, and not to spell it.
create table _ledger.node_secrets (
    node_id integer,
    length integer,
    digest uuid
);
