"""The one search for routes of a fleet: ruin and recreate under simulated annealing."""
