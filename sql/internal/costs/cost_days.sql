-- Question: which executions make up each day's costs?
-- One row per execution with results. The executions of a place's day share a day_id, which changes if they do.
create view _ledger.cost_days as
select
    place_id,
    started_at::date as day,
    results_file_id as file_id,
    md5_number_lower(string_agg(concat_ws(':', results_file_id, graph_file_id), ' ') over whole_day)::ubigint as day_id
from _ledger.invocations
where is_execution and results_file_id is not null
window whole_day as (
    partition by place_id, started_at::date order by sequence
    rows between unbounded preceding and unbounded following
);
