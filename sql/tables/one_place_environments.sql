-- Question: whose places did the user declare to be one?
-- One row per such project and environment.
create table _ledger.one_place_environments (
    project varchar,
    environment varchar
);
