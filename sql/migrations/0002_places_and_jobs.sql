-- Question: what does format 2 add to format 1?
alter table _ledger.ledger drop column is_settled;
alter table _ledger.files add column var_marks integer[];
alter table _ledger.definitions add column fqn varchar[];
alter table _ledger.definitions add column patch_path varchar;

update _ledger.definitions
set
    fqn = try_cast(json_extract(definition, '$.fqn') as varchar[]),
    patch_path = json_extract_string(definition, '$.patch_path');

create table _ledger.job_labels (
    file_id integer,
    job varchar,
    run_id varchar
);

create table _ledger.one_place_environments (
    project varchar,
    environment varchar
);
