"""Figures: `document` reads a TOML file, `loader` plans its runs, and `computation` turns them into panels."""
