"""Classical search, which improves what a network found. Nothing here runs a net."""
