-- Question: what depends on a node?
-- DuckLake refuses a null default, so -1 and '' mean that the argument was not given.
create macro main.downstream(node, max_depth := -1, invocation := '') as table
select * from _ledger.walk(node, false, nullif(max_depth, -1), nullif(invocation, ''));

comment on macro table main.downstream is 'What depends on a node? One row per place and descendant, with its shortest depth. Call it as downstream(id or name, max_depth := n, invocation := id).';
