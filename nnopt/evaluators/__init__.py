"""Feasibility, objective and gap, from the original problem alone, by its `violations`."""
