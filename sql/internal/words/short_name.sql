-- Question: what is a node called in a sentence?
-- Its id without its type and package, or a generic test's hash. A source keeps its source, and a model its version.
create function _ledger.short_name(unique_id) as
regexp_replace(regexp_replace(unique_id, '^(test\.[^.]*\..*)\.[^.]*$', '\1'), '^[^.]*\.[^.]*\.', '');
