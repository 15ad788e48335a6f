"""Keep secrets out of the ledger."""
