"""`precompile`, and the small problems that it solves to reach every kernel."""
