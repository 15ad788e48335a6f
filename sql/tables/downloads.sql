-- Question: what has been downloaded?
-- What need not be downloaded again. One row per version of a remote object or platform run, and folder within it.
create table _ledger.downloads (
    -- A digest of its address and version.
    stamp uuid,
    -- Empty if it held no artifact.
    file_ids integer[]
);
