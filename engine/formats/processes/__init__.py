"""The formats of decision processes."""
