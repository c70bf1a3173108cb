"""What every kernel and solver shares: compilation, random numbers, threads and the budget."""
