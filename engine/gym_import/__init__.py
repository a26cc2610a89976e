"""Gymnasium environments as worlds. Gymnasium is an optional extra, so only `source` can be imported without it."""
