"""Helpers that every other package may use. Nothing here knows dbt or the ledger's tables."""
