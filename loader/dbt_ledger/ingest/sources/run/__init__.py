"""Run a dbt command, and keep what it overwrites and what it writes."""
