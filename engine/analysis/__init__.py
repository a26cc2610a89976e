"""What follows from a table, and how it compares with the exact answer."""
