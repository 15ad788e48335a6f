-- Question: from which invocations were the rhythms of each place learnt?
-- One row per place. Its rhythms are learnt again when this digest of its invocations changes.
create table _ledger.rhythm_inputs (
    place_id bigint,
    inputs bigint
);
