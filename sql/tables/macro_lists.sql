-- Question: which lists of called macros are stored?
-- One row per distinct depends_on.macros. It stands apart from the definition because it grows when a node runs.
create table _ledger.macro_lists (
    macro_list_id integer,
    digest uuid,
    macro_unique_ids varchar[]
);
