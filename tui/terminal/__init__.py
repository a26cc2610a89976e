"""Output to the terminal: only the cells that changed, and no faster than the connection carries them."""
