"""Pure functions from engine results to cell buffers. Nothing here imports Textual."""
