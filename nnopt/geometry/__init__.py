"""Distance rules, neighbours and spanning trees."""
