-- Question: which entries does each page hold?
-- One row per entry of a page.
create table _ledger.page_entries (
    page_id integer,
    line smallint,
    node_id integer,
    definition_id integer,
    code_id integer,
    macro_list_id integer
);
