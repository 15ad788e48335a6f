-- Question: which schedules did the user end, by accepting that a job was late?
-- One row per place, job and acceptance. history/jobs/declared.py explains the columns.
create table _ledger.schedule_ends (
    project varchar,
    environment varchar,
    place varchar,
    job varchar,
    -- What its problem was called, and the id that it had.
    name varchar,
    problem_id varchar,
    ended_at timestamp,
    gap_seconds double,
    is_whole_job boolean,
    is_copy boolean,
    reason varchar
);
