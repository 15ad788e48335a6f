-- Question: what was dbt asked to do?
-- One row per run_results.json and record of a command, read once from its arguments (see Request).
create table _ledger.requests (
    file_id integer,
    request json
);
