-- Question: which failures blocked each skipped node?
-- One row per skipped result of an execution and failure that blocked it; the cause is null if none did.
create table _ledger.skip_links (
    file_id integer,
    node_id integer,
    cause_node_id integer
);
