"""Flatten artifacts: pure functions from what dbt wrote to the rows of the tables in sql/tables."""
