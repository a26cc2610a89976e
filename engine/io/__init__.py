"""Saved runs, and results as CSV and JSON. docs/files.md specifies the formats."""
