-- Question: which number stands for each unique id?
-- One row per unique_id ever met, with the type and name that the id itself gives.
create table _ledger.node_ids (
    node_id integer,
    unique_id varchar,
    resource_type varchar,
    package_name varchar,
    name varchar
);
