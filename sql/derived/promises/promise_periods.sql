-- Question: in which periods have executed manifests had each deadline and each max_age?
-- One row per place, node, promise and period. _ledger.declarations explains the columns of the promise.
-- A period ends when a run lacks the promise, and none has it for over a day. So jobs that run two versions in turn make one.
create table _ledger.promise_periods (
    place_id bigint,
    node_id integer,
    -- A row has either a deadline or a max_age.
    ready_by varchar,
    ready_time time,
    time_zone varchar,
    weekdays integer[],
    max_age varchar,
    max_age_seconds double,
    declared_at timestamp,
    -- The last run that had it.
    last_at timestamp,
    last_sequence bigint,
    -- The last run before that one that lacked it, or 0.
    lacked_sequence bigint
);
