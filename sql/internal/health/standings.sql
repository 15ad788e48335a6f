-- Question: what is each node's standing verdict?
-- A partial run leaves other nodes' verdicts standing, so health is judged node by node.
-- One row per environment and node with a result from an execution.
create view _ledger.standings as
with latest as materialized (
    select
        environment_id,
        node_id,
        max(sequence) filter (outcome = 'success') as success_sequence,
        max(sequence) filter (outcome = 'reused') as reused_sequence
    from _ledger.outcomes
    where outcome in ('success', 'reused')
    group by environment_id, node_id
),

-- Warnings, failures and skips since each node's last success. Filtering first keeps the joins below small.
troubles as materialized (
    select environment_id, node_id, outcomes.sequence, outcomes.started_at, outcomes.outcome, latest.reused_sequence
    from _ledger.outcomes
    left join latest using (environment_id, node_id)
    where outcomes.outcome in ('warning', 'failure', 'skipped') and outcomes.sequence > coalesce(latest.success_sequence, 0)
),

troubled as (
    select
        environment_id,
        node_id,
        max(sequence) filter (outcome = 'warning') as warning_sequence,
        max(sequence) filter (outcome = 'failure') as failure_sequence,
        greatest(warning_sequence, failure_sequence) as verdict_sequence,
        least(coalesce(warning_sequence, 0), coalesce(failure_sequence, 0)) as before_streak
    from troubles
    group by environment_id, node_id
),

streaks as (
    select
        environment_id,
        node_id,
        warning_sequence,
        verdict_sequence,
        list_sort(list(sequence) filter (outcome <> 'skipped' and sequence > before_streak)) as streak_sequences,
        min(started_at) filter (outcome = 'skipped' and sequence > greatest(verdict_sequence, reused_sequence, 0))
            as skipped_since,
        max(sequence) filter (outcome = 'skipped') as skip_sequence
    from troubles
    inner join troubled using (environment_id, node_id)
    group by environment_id, node_id, warning_sequence, verdict_sequence
)

select
    environment_id,
    node_id,
    coalesce(streaks.verdict_sequence, latest.success_sequence) as verdict_sequence,
    latest.success_sequence,
    streaks.warning_sequence,
    -- The unbroken run of failures, or of warnings, that ends with its verdict.
    streaks.streak_sequences,
    streaks.skipped_since,
    case when streaks.skipped_since is null then null else streaks.skip_sequence end as skip_sequence
from latest
full join streaks using (environment_id, node_id);
