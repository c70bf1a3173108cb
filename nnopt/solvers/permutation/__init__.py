"""Dynamics for position nets, which have a neuron for each item at each place."""
