"""The ways to look at a table. `base` has the interface and `registry` the list."""
