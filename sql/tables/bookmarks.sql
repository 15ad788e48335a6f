-- Question: where does `pull` resume?
-- Where `pull` resumes. One row per account and choice of runs.
create table _ledger.bookmarks (
    -- A digest of the account's address and the filters.
    selection uuid,
    -- This run and all before it are finished and loaded.
    run_id bigint
);
