"""Dynamics for any Hopfield net or ring. They see networks, never problems."""
