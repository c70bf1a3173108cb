"""Classical tour improvement: Lin-Kernighan, kicks and edge assembly crossover."""
