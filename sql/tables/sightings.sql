-- Question: where was each file found?
-- One row per set of bytes and folder in which a file was found. Both are digests.
create table _ledger.sightings (
    fingerprint uuid,
    file_id integer,
    folder_id bigint
);
