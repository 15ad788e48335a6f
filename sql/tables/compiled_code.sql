-- Question: which compiled texts are stored?
-- One row per distinct compiled text, shared by manifests and results.
create table _ledger.compiled_code (
    code_id integer,
    digest uuid,
    code varchar using compression zstd
);
