-- Question: which pages make up each manifest?
-- One row per page of a manifest.
create table _ledger.manifest_pages (
    file_id integer,
    page_number integer,
    page_id integer
);
