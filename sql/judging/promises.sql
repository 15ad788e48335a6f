-- Question: which deadlines and ages have been declared in some places?
-- The columns after place_id are those of a Promise (see history/problems/promises.py).
select place_id, node_id, declared_at, withdrawn_at, ready_by, ready_time, time_zone, weekdays, max_age, max_age_seconds
from _ledger.promises
where $wanted
order by place_id, chosen_at, declared_at, node_id, ready_by, max_age;
