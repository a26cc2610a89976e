"""The quantities that can be plotted over a run. `base` has the interface and `registry` the list."""
