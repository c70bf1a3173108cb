"""`solve`, the table that gathers the families' methods, and those of the small problems."""
