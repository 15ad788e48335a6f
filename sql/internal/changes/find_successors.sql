-- Question: which removed node did each added one replace?
-- `steps` names a relation with some rows of _ledger.manifest_steps.
-- One row per pair of their manifests and removed node that has a successor.
create macro _ledger.find_successors(steps) as table
with own_edits as materialized (
    select * from _ledger.manifest_edits semi join query_table(steps) using (old_file_id, new_file_id)
),

-- A step that brings back some of what the one before removed ends a detour, such as a run of an old branch.
-- The nodes that do not come back may have been renamed meanwhile.
missing as materialized (
    select
        edited_steps.old_file_id,
        edited_steps.new_file_id,
        removed.* exclude (old_file_id, new_file_id),
        added.node_id is not null as is_back
    from (from _ledger.edited_steps where place_id in (select place_id from query_table(steps))) as edited_steps
    semi join query_table(steps) using (sequence)
    inner join _ledger.manifest_edits as removed
        on removed.old_file_id = earlier_old_file_id and removed.new_file_id = earlier_new_file_id
    left join own_edits as added
        on added.new_file_id = edited_steps.new_file_id and added.node_id = removed.node_id and added.change = 'added'
    where removed.change = 'removed'
),

edits as materialized (
    from own_edits
    union all by name
    select * exclude (is_back) from missing qualify not is_back and bool_or(is_back) over (partition by new_file_id)
),

swapped as materialized (
    select
        edits.old_file_id,
        edits.new_file_id,
        edits.node_id,
        edits.change,
        unique_id,
        resource_type,
        name,
        relation_name,
        code_digest, test_type, test_name, column_name, tested_node_id
    from edits
    inner join _ledger.definitions
        on definitions.definition_id = coalesce(edits.new_definition_id, edits.old_definition_id)
    where edits.change in ('added', 'removed')
),

edited_readers as (
    select old_file_id, new_file_id, edits.node_id as reader_id, unnest(parent_node_ids) as node_id
    from edits
    inner join _ledger.definitions on definitions.definition_id in (edits.old_definition_id, edits.new_definition_id)
    where edits.change = 'sql'
),

-- A renamed node keeps its code, its relation, its name (as a new version) or a reader. Surer signs come first.
signs as (
    select *, unnest(['1 ' || relation_name, '2 ' || code_digest, '3 ' || name]) as sign
    from swapped
    where test_type is distinct from 'generic'
    union all
    select swapped.*, '4 ' || edited_readers.reader_id
    from swapped
    inner join edited_readers using (old_file_id, new_file_id, node_id)
),

renames as materialized (
    select old_file_id, new_file_id, old.node_id, arg_min(new.node_id, (sign, new.unique_id)) as successor_node_id
    from (from signs where change = 'removed') as old
    inner join (from signs where change = 'added') as new using (old_file_id, new_file_id, resource_type, sign)
    group by old_file_id, new_file_id, old.node_id
),

-- A generic test gets another id with any other argument, in another package, or when its model is renamed.
tests as (
    select
        swapped.*,
        concat_ws(' ', test_name, lower(column_name), coalesce(successor_node_id, tested_node_id)) as sign
    from swapped
    left join renames
        on renames.old_file_id = swapped.old_file_id
        and renames.new_file_id = swapped.new_file_id
        and renames.node_id = swapped.tested_node_id
    where test_type = 'generic'
)

select * from renames
union all
select old_file_id, new_file_id, old.node_id, arg_min(new.node_id, new.unique_id)
from (from tests where change = 'removed') as old
inner join (from tests where change = 'added') as new using (old_file_id, new_file_id, sign)
group by old_file_id, new_file_id, old.node_id;
