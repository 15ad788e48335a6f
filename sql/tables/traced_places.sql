-- Question: what has been traced, and from which files?
-- One row per place that has been traced, with the files that it had then.
create table _ledger.traced_places (
    project varchar,
    environment varchar,
    evidence uuid,
    tracer_version varchar,
    place varchar
);
