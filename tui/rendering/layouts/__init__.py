"""One renderer of scalar fields for each `Layout`."""
