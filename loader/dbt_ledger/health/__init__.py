"""Word what is wrong, for `status` and `check`. The views decide what that is."""
