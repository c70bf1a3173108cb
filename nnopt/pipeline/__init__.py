"""`solve`, its result, and the methods that it runs. `methods.py` lists them."""
