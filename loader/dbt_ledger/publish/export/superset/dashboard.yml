# The dashboard. Every query must run on both DuckDB and PostgreSQL, and give `project` and `environment` for the filters.
# A chart's keys are Superset's own, but for title, about, dataset, width (of 12) and order.
title: dbt health

# Every chart has the same filters, so a badge that counts them only crowds its title.
css: ".filter-counts { display: none; }"

metadata:
  color_scheme: supersetColors
  cross_filters_enabled: false
  filter_bar_orientation: HORIZONTAL
  label_colors:
    Succeeded: "#3F9C7A"
    Mended by a retry: "#E9A93A"
    Failed: "#D1495B"
    Failed models: "#8C2336"
    Failed tests: "#E06C7B"
    Warned tests: "#E9A93A"
    Skipped models: "#C3C9D2"
    Pass rate: "#3F9C7A"
    Minutes: "#3B73B9"
    Seconds: "#3B73B9"
    Models described: "#3B73B9"
    Models tested: "#3F9C7A"
    Columns described: "#9DBBE0"
    Columns tested: "#9CD0BB"

# One environment at a time, so that dev never mixes with prod.
filters:
  - &choice
    id: NATIVE_FILTER-project
    name: Project
    column: project
    type: NATIVE_FILTER
    filterType: filter_select
    scope: &everything {rootPath: [ROOT_ID], excluded: []}
    cascadeParentIds: []
    requiredFirst: true
    sortMetric: Rank
    controlValues: {multiSelect: false, enableEmptyFilter: true, defaultToFirstItem: true, sortAscending: true}
    defaultDataMask: &unset {extraFormData: {}, filterState: {}, ownState: {}}
  - <<: *choice
    id: NATIVE_FILTER-environment
    name: Environment
    column: environment
    cascadeParentIds: [NATIVE_FILTER-project]
  - id: NATIVE_FILTER-days
    name: Days
    description: Applies to the charts over time. The numbers and tables show how things stand now.
    type: NATIVE_FILTER
    filterType: filter_time
    scope: *everything
    cascadeParentIds: []
    controlValues: {}
    defaultDataMask: *unset

datasets:
  # Each failure is counted by one of the first four numbers.
  environments:
    sql: |
      select
          e.project, e.environment, e.rank, e.last_seen_at,
          case
              when p.kind = 'stale' then 'source'
              when p.kind = 'slower' then 'slower'
              when p.severity is distinct from 'failure' then null
              when p.kind not in ('failed', 'failed_batches') or p.resource_type in ('operation', 'macro') then 'job'
              when p.resource_type in ('test', 'unit_test') then 'test'
              else 'model'
          end as subject
      from dim_environments as e
      left join problems as p on p.project = e.project and p.environment = e.environment and not p.is_accepted
    metrics:
      Rank: min(rank)
      Latest invocation: max(last_seen_at)
      Failed or late jobs: count(*) filter (where subject = 'job')
      Failing models: count(*) filter (where subject = 'model')
      Failing tests: count(*) filter (where subject = 'test')
      Stale sources: count(*) filter (where subject = 'source')
      Regressions: count(*) filter (where subject = 'slower')
  jobs:
    sql: select project, environment, started_at, job, final_outcome, attempts from job_runs
    labels: {started_at: Started, final_outcome: Outcome, attempts: Tries}
  problems:
    sql: |
      select
          p.project, p.environment, p.rank, p.severity, p.kind, p.blocked_nodes, p.owner,
          p.summary || case
              when (
                  select count(*) from places as l where l.project = p.project and l.environment = p.environment and l.is_judged
              ) > 1 then ' [' || p.place || ']'
              else ''
          end as problem,
          case p.severity when 'failure' then 1 when 'warning' then 2 else 3 end as urgency
      from problems as p
    labels: {blocked_nodes: Blocks}
  daily_health:
    sql: select * from fct_daily_health
    metrics:
      Succeeded: sum(job_count - failed_jobs - recovered_jobs)
      Mended by a retry: sum(recovered_jobs)
      Failed: sum(failed_jobs)
      Failed models: sum(models_failed)
      Failed tests: sum(tests_failed)
      Warned tests: sum(tests_warned)
      Skipped models: sum(models_skipped)
      Pass rate: 1.0 * sum(tests_passed) / nullif(sum(tests_passed + tests_warned + tests_failed), 0)
      Minutes: sum(duration_seconds) / 60
  failing_tests:
    sql: |
      select project, environment, name, status, failures, failing_since, consecutive_failures, owner from failing_tests
    labels: {name: Test, failures: Rows, failing_since: Since, consecutive_failures: Streak}
  flaky_tests:
    sql: select project, environment, name, failure_episodes, failure_rate, last_failed_at, owner from flaky_tests
    labels: {name: Test, failure_episodes: Episodes, failure_rate: Rate, last_failed_at: Last failed}
  slowest_models:
    sql: |
      select s.project, s.environment, n.display_name as model, s.recent_seconds
      from slowest_models as s
      inner join dim_nodes as n on n.project = s.project and n.environment = s.environment and n.unique_id = s.unique_id
      where s.rank <= 10
    metrics: {Seconds: max(recent_seconds)}
  slowest_builds:
    sql: |
      select b.project, b.environment, b.day, n.display_name as model, b.build_seconds
      from slowest_models as s
      inner join dim_nodes as n on n.project = s.project and n.environment = s.environment and n.unique_id = s.unique_id
      inner join fct_model_builds as b on b.node_key = n.node_key
      where s.rank <= 5 and b.build_seconds is not null
    metrics: {Mean seconds: avg(build_seconds)}
  regressions:
    sql: |
      select
          project, environment, name, before_seconds, after_seconds, factor, first_slow_at, owner,
          after_seconds - before_seconds as lost_seconds,
          case when code_changed then cast(changes as varchar) when not code_changed then 'nothing' else 'unknown' end as edited
      from regressions
    labels: {name: Model, before_seconds: Before (s), after_seconds: After (s), first_slow_at: Since, edited: Edited then}
  daily_coverage:
    sql: select * from fct_daily_coverage where resource_type = 'model' and is_root_package
    metrics:
      Models described: 1.0 * sum(described_nodes) / sum(node_count)
      Models tested: 1.0 * sum(tested_nodes) / sum(node_count)
      Columns described: 1.0 * sum(documented_columns) / nullif(sum(column_count), 0)
      Columns tested: 1.0 * sum(tested_columns) / nullif(sum(column_count), 0)
  model_coverage:
    sql: |
      select * from node_coverage
      inner join places using (project, environment, place)
      where is_default and resource_type = 'model' and package_name = project
    metrics:
      Models: count(*)
      Described: avg(case when is_described then 1.0 else 0.0 end)
      Tested: avg(case when is_tested then 1.0 else 0.0 end)
  sources:
    sql: |
      select
          project, environment, source_name || '.' || name as source, status, stale_since,
          age_seconds / 3600 as age_hours, error_after_seconds / 3600 as limit_hours,
          case status when 'pass' then 3 when 'warn' then 2 else 1 end as urgency
      from source_status
      where status is not null
    labels: {age_hours: Age (h), limit_hours: Limit (h)}
  source_ages:
    sql: |
      select c.project, c.environment, c.day, n.display_name as source, c.age_seconds
      from fct_freshness_checks as c
      inner join dim_nodes as n on n.node_key = c.node_key
      where n.is_current and c.age_seconds is not null
    metrics: {Hours: max(age_seconds) / 3600}

# Only for the charts below to merge in.
styles:
  - &number
    viz_type: big_number_total
    dataset: environments
    width: 2
    header_font_size: 0.5
    subtitle_font_size: 0.2
    y_axis_format: ",d"
  - &over_time
    x_axis: day
    time_grain_sqla: P1D
    x_axis_time_format: "%b %-d"
    tooltipTimeFormat: "%a %Y-%m-%d"
    adhoc_filters: [{expressionType: SIMPLE, clause: WHERE, subject: day, operator: TEMPORAL_RANGE, comparator: No filter}]
    row_limit: 10000
    rich_tooltip: true
    show_legend: true
    legendType: scroll
    legendOrientation: top
    truncateXAxis: false
  - &bars
    <<: *over_time
    viz_type: echarts_timeseries_bar
    stack: Stack
    y_axis_format: "~g"
  - &lines
    <<: *over_time
    viz_type: echarts_timeseries_line
    markerEnabled: true
    markerSize: 5
    showTooltipTotal: false
    y_axis_format: "~g"
  - &table
    viz_type: table
    query_mode: raw
    row_limit: 1000
    show_cell_bars: false
    table_timestamp_format: "%b %-d, %H:%M"
    # Names and messages come from dbt projects and warehouses.
    allow_render_html: false
  - &percent {d3NumberFormat: .0%, d3SmallNumberFormat: .0%}
  - &tenths {d3NumberFormat: ",.1f", d3SmallNumberFormat: ",.1f"}

rows:
  - height: 19
    charts:
      - <<: *number
        title: Latest run
        metric: Latest invocation
        subtitle: of any dbt command, UTC
        force_timestamp_formatting: true
        time_format: "%b %-d, %H:%M"
      - <<: *number
        title: Failed or late jobs
        metric: Failed or late jobs
        subtitle: or work left undone
        conditional_formatting: [{column: Failed or late jobs, operator: ">", targetValue: 0, colorScheme: "#D1495B"}]
      - <<: *number
        title: Failing models
        metric: Failing models
        subtitle: by their last verdict
        conditional_formatting: [{column: Failing models, operator: ">", targetValue: 0, colorScheme: "#D1495B"}]
      - <<: *number
        title: Failing tests
        metric: Failing tests
        subtitle: fail or error
        conditional_formatting: [{column: Failing tests, operator: ">", targetValue: 0, colorScheme: "#D1495B"}]
      - <<: *number
        title: Stale sources
        metric: Stale sources
        subtitle: past a threshold
        conditional_formatting: [{column: Stale sources, operator: ">", targetValue: 0, colorScheme: "#C77F00"}]
      - <<: *number
        title: Regressions
        metric: Regressions
        subtitle: models still slow
        conditional_formatting: [{column: Regressions, operator: ">", targetValue: 0, colorScheme: "#C77F00"}]
  - height: 30
    charts:
      - <<: *table
        title: What is wrong now
        about: The problems that dbt-ledger status lists, worst first, as at the export.
        dataset: problems
        width: 8
        all_columns: [severity, kind, problem, blocked_nodes, owner]
        order: [[urgency, true], [rank, true]]
      - <<: *table
        title: Latest jobs
        dataset: jobs
        width: 4
        all_columns: [started_at, job, final_outcome, attempts]
        order: [[started_at, false]]
        row_limit: 20

  - heading: Health over time
    height: 48
    charts:
      - <<: *bars
        title: Jobs by outcome
        stack: Expand
        y_axis_format: .0%
        about: A run and its retries count once.
        dataset: daily_health
        width: 6
        metrics: [Succeeded, Mended by a retry, Failed]
      - <<: *bars
        title: Failures and skips
        dataset: daily_health
        width: 6
        metrics: [Failed models, Failed tests, Warned tests, Skipped models]
  - height: 36
    charts:
      - <<: *lines
        title: Test pass rate, without skips
        dataset: daily_health
        width: 6
        metrics: [Pass rate]
        y_axis_format: .2~%
        truncateYAxis: true
        y_axis_bounds: [null, 1]
        show_legend: false
      - <<: *bars
        title: Time in dbt (minutes)
        dataset: daily_health
        width: 6
        metrics: [Minutes]
        y_axis_format: ",.3~r"
        show_legend: false

  - heading: Tests
    height: 30
    charts:
      - <<: *table
        title: Tests that fail or warn now
        dataset: failing_tests
        width: 6
        all_columns: [name, status, failures, failing_since, consecutive_failures, owner]
        order: [[status, true], [failing_since, true]]
      - <<: *table
        title: Tests that fail and recover unchanged
        dataset: flaky_tests
        width: 6
        all_columns: [name, failure_episodes, failure_rate, last_failed_at]
        order: [[failure_rate, false]]
        column_config: {failure_rate: *percent}

  - heading: Speed
    height: 44
    charts:
      - title: Slowest models (seconds)
        about: The median of each model's last 5 builds.
        viz_type: echarts_timeseries_bar
        dataset: slowest_models
        width: 6
        orientation: horizontal
        x_axis: model
        metrics: [Seconds]
        x_axis_sort: Seconds
        x_axis_sort_asc: true
        y_axis_format: ",.3~r"
        show_value: true
        show_legend: false
      - <<: *lines
        title: Build time of the slowest five (seconds)
        dataset: slowest_builds
        width: 6
        groupby: [model]
        metrics: [Mean seconds]
        y_axis_format: ",.3~r"
  - height: 24
    charts:
      - <<: *table
        title: Models that got slower and still are
        dataset: regressions
        width: 12
        all_columns: [name, before_seconds, after_seconds, factor, first_slow_at, edited, owner]
        order: [[lost_seconds, false]]
        column_config: {before_seconds: *tenths, after_seconds: *tenths, factor: *tenths}

  - heading: Coverage
    height: 48
    charts:
      - <<: *lines
        title: Coverage of the project's own models
        dataset: daily_coverage
        width: 6
        metrics: [Models described, Models tested, Columns described, Columns tested]
        y_axis_format: .0%
        y_axis_bounds: [0, 1]
      - <<: *table
        title: Coverage by folder
        dataset: model_coverage
        width: 6
        query_mode: aggregate
        groupby: [folder]
        metrics: [Models, Described, Tested]
        order_desc: true
        column_config: {Described: *percent, Tested: *percent}

  - heading: Freshness
    height: 40
    charts:
      - <<: *lines
        title: Age of the five stalest sources (hours)
        dataset: source_ages
        width: 6
        groupby: [source]
        metrics: [Hours]
        limit: 5
        order_desc: true
        y_axis_format: ",.3~r"
      - <<: *table
        title: Sources at their last check
        dataset: sources
        width: 6
        all_columns: [source, status, age_hours, limit_hours, stale_since]
        order: [[urgency, true], [age_hours, false]]
        column_config: {age_hours: *tenths}
