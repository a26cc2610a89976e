"""Worlds whose states are the cells of a grid: labyrinths and payoff grids."""
