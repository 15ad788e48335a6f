"""Artifacts that wait beside the ledger until a load commits them."""
