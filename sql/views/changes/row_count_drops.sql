-- Question: which tables suddenly shrank?
-- Key: invocation_id, unique_id
create view main.row_count_drops as
select
    project,
    environment,
    place,
    invocation_id,
    started_at,
    unique_id,
    resource_type,
    name,
    previous_row_count,
    row_count,
    drop_percent,
    is_standing,
    file_path,
    owner
from main.row_count_drops_with();

comment on view main.row_count_drops is 'Which tables suddenly shrank? One row per catalog entry that lost 30% or more of at least 100 rows.';
comment on column main.row_count_drops.previous_row_count is 'The rows in its previous catalog entry.';
comment on column main.row_count_drops.drop_percent is 'The share of those rows that went.';
comment on column main.row_count_drops.is_standing is 'The node is current, and its latest row count is still that far below.';
