"""One renderer for each `Presentation` that is not a field on the world's layout."""
