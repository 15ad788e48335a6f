-- Question: whose lineage is out of date?
-- One row per place, and whether it was traced with the files that it has now.
create view _ledger.lineage_places as
with present as (
    select
        invocations.place_id,
        invocations.project,
        invocations.environment,
        invocations.place,
        arg_max(files.adapter_type, invocations.sequence) as adapter_type,
        md5(coalesce(string_agg(
            concat_ws(' ', invocation_id, manifest_file_id, results_file_id, catalog_file_id), ' ' order by sequence
        ) filter (coalesce(manifest_file_id, results_file_id, catalog_file_id) is not null), ''))::uuid as evidence
    from _ledger.invocations
    left join _ledger.files on files.file_id = invocations.manifest_file_id
    where invocations.place_id in (select place_id from _ledger.places where is_current)
    group by invocations.place_id, invocations.project, invocations.environment, invocations.place
)

select
    present.*,
    traced.tracer_version,
    present.evidence is not distinct from traced.evidence as is_traced
from present
left join _ledger.traced_places as traced using (project, environment, place);
