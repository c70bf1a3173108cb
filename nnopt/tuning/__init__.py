"""Features of instances and edges, and the trained models that read them."""
