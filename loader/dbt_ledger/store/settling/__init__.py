"""Derive invocations, projects and environments from the stored files, whatever order they came in."""
