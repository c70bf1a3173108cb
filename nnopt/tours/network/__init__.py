"""Dynamics for the edge net, which has a neuron for each candidate edge of a tour."""
