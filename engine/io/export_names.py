"""What can be exported as CSV. Parsing a command line needs these names, but not the exporter."""

TABLE_EXPORTS = frozendict(q="the Q-table", values="the values", topology="the topology")
CURVE_EXPORTS = frozendict(curve="the learning curve", errors="the error curve")
