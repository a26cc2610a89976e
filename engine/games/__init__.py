"""Playing tic-tac-toe against a table."""
