-- Question: which pages of manifests are stored?
-- One row per distinct run of consecutive manifest entries. Manifests share the pages that they agree on.
create table _ledger.pages (
    page_id integer,
    digest uuid
);
