"""`solve`, its result, and the methods that it runs."""
