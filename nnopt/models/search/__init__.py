"""Dynamics for nets of whole-number neurons under groups."""
