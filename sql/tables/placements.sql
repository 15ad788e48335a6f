-- Question: where does each file say that its models build?
-- One row per distinct map of models and seeds to their `database.schema`.
create table _ledger.placements (
    placement_id integer,
    digest uuid,
    -- The commonest place of the root package's models.
    home varchar,
    -- Digests of the places, that of home first.
    places varchar[],
    ids_by_place json using compression zstd
);
