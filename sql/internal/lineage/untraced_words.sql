-- Question: which columns may be read where tracing cannot see?
-- Words that may name a node's column in places that are not traced. One row per current node and word.
create view _ledger.untraced_words as
with texts as (
    select
        project,
        environment,
        place,
        unique_id,
        parent_unique_ids,
        -- Keys, partitions, hooks and freshness rules.
        case when resource_type not in ('test', 'unit_test') then concat_ws(
            ' ',
            regexp_replace(config::varchar, '"\w+":', '', 'g'),
            case when resource_type = 'source' then json_extract_string(definition, '$.loaded_at_field') end
        ) end as about_itself,
        case
            when test_type = 'singular' then raw_code
            -- A test of one column goes with that column, and is no reason to keep it.
            when test_type = 'generic' and test_name in ('not_null', 'unique', 'accepted_values')
                then json_extract_string(config, '$.where')
            when test_type = 'generic' then concat_ws(
                ' ', json_extract_string(config, '$.where'), json_extract(definition, '$.test_metadata.kwargs')::varchar
            )
            -- Jinja can query a parent while it compiles.
            when resource_type in ('model', 'snapshot')
                then array_to_string(regexp_extract_all(raw_code, '(?s)\{[{%].*?[%}]\}'), ' ')
        end as about_parents
    from _ledger.current_definitions
),

placed as (
    select project, environment, place, unique_id, about_itself as text from texts where about_itself is not null
    union all
    select project, environment, place, unnest(parent_unique_ids), about_parents from texts where about_parents is not null
)

select distinct project, environment, place, unique_id, unnest(regexp_extract_all(lower(text), '[\pL\pN_]+')) as word
from placed;
