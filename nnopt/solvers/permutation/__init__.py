"""Dynamics for position nets: continuous neurons in `softassign`, stochastic ones in `swaps`."""
