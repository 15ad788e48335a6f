"""Compare two states of a project: what changed, what Slim CI would rebuild, and whom that reaches."""
