"""The edge net: a graded neuron for each candidate edge of a tour. Begin with `dynamics.py`."""
