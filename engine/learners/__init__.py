"""The learning algorithms, one to a file. `base` has the interface and `registry` the list."""
