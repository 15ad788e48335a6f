-- Question: where does format 3 keep what the user declares?
create table _ledger.environment_renames (
    project varchar,
    old_name varchar,
    new_name varchar
);

create table _ledger.environment_labels (
    project varchar,
    environment varchar,
    label varchar
);

create table _ledger.pauses (
    project varchar,
    environment varchar,
    place varchar,
    job varchar,
    starts_at timestamp,
    ends_at timestamp,
    reason varchar
);

create table _ledger.schedule_ends (
    project varchar,
    environment varchar,
    place varchar,
    job varchar,
    name varchar,
    problem_id varchar,
    ended_at timestamp,
    gap_seconds double,
    is_whole_job boolean,
    is_copy boolean,
    reason varchar
);

create table _ledger.prunings (
    project varchar,
    environment varchar,
    pruned_before timestamp,
    kept_until timestamp
);

create table _ledger.kept_lateness (
    project varchar,
    environment varchar,
    place varchar,
    kind varchar,
    identity varchar,
    unique_id varchar,
    job varchar,
    since timestamp,
    opened_at timestamp,
    resolved_at timestamp,
    ending varchar,
    unique_ids varchar[]
);
