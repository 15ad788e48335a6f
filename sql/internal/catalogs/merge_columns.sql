-- Question: which declared column is which catalogued one?
-- Merge declared columns with catalogued ones: names match exactly, else without case where that is unambiguous.
-- `pairs` names a relation with declared_list_id and catalog_list_id, 0 standing for none.
-- One row per distinct pair and column. The catalog's spelling, order and type win.
create macro _ledger.merge_columns(pairs) as table
with distinct_pairs as (
    select distinct declared_list_id, catalog_list_id from query_table(pairs)
),

declared as not materialized (
    select distinct_pairs.*, list_columns.*, lower(list_columns.column_name) as folded_name
    from distinct_pairs
    inner join _ledger.list_columns on list_columns.column_list_id = distinct_pairs.declared_list_id
),

actual as not materialized (
    select distinct_pairs.*, list_columns.*, lower(list_columns.column_name) as folded_name
    from distinct_pairs
    inner join _ledger.list_columns on list_columns.column_list_id = distinct_pairs.catalog_list_id
),

ambiguous as (
    select declared_list_id, catalog_list_id, folded_name, true as is_ambiguous from declared where has_namesake
    union
    select declared_list_id, catalog_list_id, folded_name, true as is_ambiguous from actual where has_namesake
),

keyed_declared as (
    select *, case when is_ambiguous then column_name else folded_name end as match_key
    from declared
    left join ambiguous using (declared_list_id, catalog_list_id, folded_name)
),

keyed_actual as (
    select *, case when is_ambiguous then column_name else folded_name end as match_key
    from actual
    left join ambiguous using (declared_list_id, catalog_list_id, folded_name)
)

select
    declared_list_id,
    catalog_list_id,
    match_key,
    coalesce(keyed_actual.is_ambiguous, keyed_declared.is_ambiguous, false) as is_ambiguous,
    coalesce(keyed_actual.column_name, keyed_declared.column_name) as column_name,
    keyed_actual.column_index,
    coalesce(keyed_actual.data_type, keyed_declared.data_type) as data_type,
    keyed_declared.data_type as declared_data_type,
    keyed_declared.description,
    keyed_actual.description as warehouse_comment,
    keyed_declared.tags,
    keyed_declared.meta,
    keyed_declared.column_name is not null as is_declared,
    keyed_actual.column_name is not null as is_in_catalog
from keyed_declared
full join keyed_actual using (declared_list_id, catalog_list_id, match_key);
