"""Turn the bytes of dbt's artifacts into masked rows. Pure functions, with no database."""
