-- Question: what did each catalog say of each relation?
-- One row per relation in a catalog.json.
create table _ledger.catalog_entries (
    file_id integer,
    node_id integer,
    column_list_id integer,
    relation_type varchar,
    database_name varchar,
    schema_name varchar,
    table_name varchar,
    table_owner varchar,
    comment varchar,
    row_count bigint,
    bytes bigint,
    stats json,
    extra json
);
