"""The formats of labyrinths and payoff grids."""
