"""Plots through matplotlib, which takes 0.3 s to import: import these modules lazily."""
