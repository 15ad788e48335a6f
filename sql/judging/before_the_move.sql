-- Question: when was each node last refreshed in the places that one has taken over from?
select node_id, max(ended_at)
from _ledger.standing_results
where place_id in (select place_id from _ledger.places where heir_id = ?) and _ledger.is_refresh(outcome)
group by node_id;
