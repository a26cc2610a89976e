"""The headless commands. Nothing here imports Textual."""
