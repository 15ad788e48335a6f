-- Question: which pairs of manifests are new, and how do they differ?
-- Compare each pair of consecutive executed manifests once.
create or replace temp table steps as
with executions as (
    select
        *,
        {'file_id': manifest_file_id, 'invocation_id': invocation_id, 'git_sha': git_sha} as own,
        coalesce(
            lag(own) over (partition by place_id order by sequence),
            lag(own) over (partition by environment_id order by sequence)
        ) as previous
    from recent
    where is_execution and manifest_file_id is not null
)

select
    invocation_id, environment_id, place_id, project, environment, place, sequence, started_at,
    manifest_file_id as new_file_id,
    previous.file_id as old_file_id,
    previous.invocation_id as previous_invocation_id,
    git_sha,
    previous.git_sha as previous_git_sha
from executions
where is_open and previous is not null;

create or replace temp table former_steps as
select manifest_steps.*
from _ledger.manifest_steps
inner join (select environment_id, min(day_start) as day_start from touched group by all) using (environment_id)
where sequence >= day_start;

-- Manifests with the same definitions do not differ, and most nights' do not.
create or replace temp table uncompared as
with pairs as (
    select old_file_id, new_file_id from steps except select old_file_id, new_file_id from former_steps
),

sides as (
    select distinct unnest([old_file_id, new_file_id]) as file_id from pairs
),

contents as (
    select file_id, bit_xor(hash(definition_id)) as definitions
    from _ledger.entries_of('sides')
    group by file_id
)

select pairs.*
from pairs
left join contents as earlier on earlier.file_id = old_file_id
left join contents as later on later.file_id = new_file_id
inner join _ledger.files as old_file on old_file.file_id = old_file_id
inner join _ledger.files as new_file on new_file.file_id = new_file_id
-- An imported manifest has only a part of the project, so what it lacks was not added or removed.
where earlier.definitions is distinct from later.definitions
    and old_file.imported_from is not distinct from new_file.imported_from;

select exists (from former_steps except from steps);

delete from _ledger.manifest_steps where sequence in (select sequence from (from former_steps except from steps));

create or replace temp table unpaired as
select old_file_id, new_file_id from former_steps except select old_file_id, new_file_id from steps;

delete from _ledger.manifest_edits where new_file_id in (select new_file_id from unpaired);
delete from _ledger.manifest_successions where new_file_id in (select new_file_id from unpaired);

select exists (from steps except from former_steps);

insert into _ledger.manifest_steps from steps except from former_steps;

select exists (from uncompared) or exists (from former_steps except from steps);

insert into _ledger.manifest_edits by name
select * from _ledger.compare_manifests('uncompared');

-- A succession depends on the step before its own too.
delete from _ledger.manifest_successions where new_file_id in (select new_file_id from steps);

insert into _ledger.manifest_successions by name
select * from _ledger.find_successors('steps');
