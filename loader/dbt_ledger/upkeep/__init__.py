"""Correct or shrink a ledger: `label`, `redact`, `forget`, `prune` and `move`."""
