"""Classical search for cliques and colourings."""
