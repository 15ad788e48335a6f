"""Compare states of a project: `ls`, `state` and `diff`."""
