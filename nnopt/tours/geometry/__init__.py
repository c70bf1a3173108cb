"""The graph algorithms that a tour's candidates, network and proofs share."""
