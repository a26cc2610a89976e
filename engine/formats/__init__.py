"""Map formats: from text to a `World`, and back. `loader` detects the format."""
