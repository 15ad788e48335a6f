-- Question: which placements are known to agree?
-- Remembers whether two placements put most of their shared models in the same place. Null: they share none.
create table _ledger.placement_matches (
    first_placement_id integer,
    second_placement_id integer,
    is_same boolean
);
