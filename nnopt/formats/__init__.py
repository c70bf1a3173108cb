"""Files to and from problems and solutions."""
