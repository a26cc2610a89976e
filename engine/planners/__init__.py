"""Dynamic programming: algorithms that sweep the model of a world, one state's backup at a time."""
