-- Question: where has nothing run, or nothing lately, with no rhythm to judge it by?
-- One row per such place, in the columns of node_problems.
create macro _ledger.silences_at(moment, max_age) as table
select
    place_id,
    'no_run' as kind,
    'warning' as severity,
    first_seen_at as since,
    'no run' as identity,
    ['no model, seed, snapshot or test is known to have run'] as phrase
from _ledger.places
where is_judged and rank = 1 and environment_id not in (select environment_id from _ledger.places where last_ran_at is not null)
union all
select place_id, 'old', 'warning', last_ran_at, 'old', ['the newest run finished at ' || _ledger.minute(last_ran_at)]
from _ledger.places
where state = 'live' and not has_rhythm and epoch(moment - last_ran_at) > epoch(max_age);
