"""The worlds of Sutton and Barto's textbook that are not grids."""
