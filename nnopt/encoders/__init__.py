"""Problem to network, and network state to solution."""
