-- Question: does a node hold data that only dbt refreshes?
-- Views show their parents' data, the warehouse refreshes its own kinds, and a seed changes only when edited.
create function _ledger.is_table(resource_type, materialized) as
resource_type in ('model', 'snapshot')
and coalesce(materialized, '') not in ('view', 'ephemeral', 'materialized_view', 'dynamic_table', 'streaming_table');
