"""The exact values of a decision process, and the graph searches that they rest on."""
