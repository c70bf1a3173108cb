"""Elastic rings for a fleet: one for each vehicle."""
