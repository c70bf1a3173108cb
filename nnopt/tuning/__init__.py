"""Features of instances, and trained models applied to them."""
