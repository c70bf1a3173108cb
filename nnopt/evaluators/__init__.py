"""Feasibility, objective and gap, from the original problem alone."""
