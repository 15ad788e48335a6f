-- Question: which environments did the user name?
-- One row per file and label. It holds for the newest file's invocation, and for those that build where it does.
create table _ledger.labels (
    label_id integer,
    file_id integer,
    environment varchar,
    newest_file_id integer,
    is_correction boolean
);
