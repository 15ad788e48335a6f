"""Seeded teams that run dbt against an imaginary warehouse, to test the verdict of `check`.

A seed picks a `team` and its `incidents`. The `world` runs them through an imitation of dbt (`engine`), `truth` follows
what is really broken, and `artifacts` writes the files. Only `driver` knows of dbt-ledger.

To replay seeds, run `python -m simulator SEED...` from tests/.
"""
