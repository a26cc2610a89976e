"""A drawing function for each layout and each presentation of a view."""
