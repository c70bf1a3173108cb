"""Feasibility, objective and gap, from the original problem alone. It checks its own rules."""
