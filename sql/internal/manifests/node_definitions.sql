-- Question: which definitions are nodes?
-- The definitions that are nodes of the graph.
create view _ledger.node_definitions as
select *
from _ledger.definitions
where section not in ('macros', 'docs', 'groups', 'selectors', 'disabled');
