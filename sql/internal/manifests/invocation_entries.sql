-- Question: which entries were in force at each invocation?
-- One row per invocation and entry of its own or borrowed manifest. A borrowed entry is no evidence of what ran.
create view _ledger.invocation_entries as
select
    invocations.invocation_id,
    invocations.place_id,
    invocations.sequence,
    invocations.manifest_file_id is null as is_borrowed,
    entries.page_number,
    entries.line,
    entries.node_id,
    entries.definition_id,
    case when invocations.manifest_file_id is not null then entries.code_id end as code_id,
    entries.macro_list_id
from _ledger.invocations
inner join _ledger.entries on entries.file_id = invocations.graph_file_id;
