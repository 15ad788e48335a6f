-- Question: which nodes were on an invocation's critical path?
select unique_id, name, execution_time as seconds, test_seconds, cumulative_seconds
from main.critical_path
where invocation_id = $invocation_id
order by step
