"""Two weeks of a real dbt project's artifacts, recorded by dbt_demo_project/record_history.py."""

from pathlib import Path

HISTORY = Path(__file__).with_name("history.tar.xz")
PROJECT = "bike_share"
