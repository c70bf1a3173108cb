"""Labels, and what a table means: stops, a matrix or a list of legs. Nothing else guesses."""
