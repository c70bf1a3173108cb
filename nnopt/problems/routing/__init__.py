"""Vehicle routing: the problem, its fleet, and the checks of a plan."""
