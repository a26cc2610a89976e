"""The bottom layer: errors, arrays, compilation, random numbers and the decision process."""
