"""States of a project: manifests rebuilt from the ledger or read from a folder, and the choice of a good one."""
