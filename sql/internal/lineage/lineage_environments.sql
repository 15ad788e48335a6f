-- Question: whose lineage is out of date?
-- One row per environment, and whether it was traced with the files that it has now.
create view _ledger.lineage_environments as
with present as (
    select
        invocations.project,
        invocations.environment,
        arg_max(files.adapter_type, invocations.sequence) as adapter_type,
        md5(coalesce(string_agg(
            concat_ws(' ', invocation_id, manifest_file_id, results_file_id, catalog_file_id), ' ' order by sequence
        ) filter (coalesce(manifest_file_id, results_file_id, catalog_file_id) is not null), ''))::uuid as evidence
    from _ledger.invocations
    left join _ledger.files on files.file_id = invocations.manifest_file_id
    group by invocations.project, invocations.environment
)

select
    present.*,
    traced.tracer_version,
    present.evidence is not distinct from traced.evidence as is_traced
from present
left join _ledger.traced_environments as traced using (project, environment);
