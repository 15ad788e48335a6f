-- Question: when were the nodes of each deadline ready, on each day?
-- One row per place, deadline and day with a table to wait for, up to some weeks after the place was last used.
-- history/problems/deadlines.py has the rule.
create table _ledger.deadline_days (
    place_id bigint,
    ready_by varchar,
    day date,
    due_at timestamp,
    -- Null on the last day that has been worked out. If the deadline changed while it was missed, when that miss ends.
    next_due_at timestamp,
    -- When all its nodes were ready. Null if that was not before the deadline next fell.
    ready_at timestamp,
    -- Each node, when it was ready, and the last of its tables. Null on a coming day that is like the day before.
    node_ids integer[],
    ready_times timestamp[],
    last_node_ids integer[]
);
