-- Question: how many models and tests did each execution build, pass, fail and skip?
-- One row per execution with results, counting the rows of fct_model_builds and fct_test_results.
create view _ledger.result_counts as
select
    invocation_id,
    count(*) filter (is_build and outcome in ('success', 'warning')) as models_built,
    count(*) filter (is_build and outcome = 'failure') as models_failed,
    count(*) filter (is_build and outcome = 'skipped') as models_skipped,
    count(*) filter (is_test and outcome = 'success') as tests_passed,
    count(*) filter (is_test and outcome = 'warning') as tests_warned,
    count(*) filter (is_test and outcome = 'failure') as tests_failed,
    count(*) filter (is_test and outcome = 'skipped') as tests_skipped,
    count(*) filter (outcome = 'failure') as failure_count,
    sum(bytes_billed)::bigint as bytes_billed
from _ledger.fact_results
group by invocation_id;
