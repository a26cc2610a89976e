"""The public functions and the `Run` facade, which `gridq.engine` re-exports. docs/python.md is their manual."""
