-- Question: which lists of columns are stored?
-- One row per distinct list of columns, declared or catalogued.
create table _ledger.column_lists (
    column_list_id integer,
    digest uuid
);
