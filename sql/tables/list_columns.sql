-- Question: which columns does each list hold?
-- One row per column of a list.
create table _ledger.list_columns (
    column_list_id integer,
    column_index integer,
    -- Without the quotes that YAML may give it.
    column_name varchar,
    -- Another column of the list differs from it only in case.
    has_namesake boolean,
    data_type varchar,
    description varchar,
    tags varchar[],
    meta json,
    extra json
);
