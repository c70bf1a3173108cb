"""Feasibility, objective, gap and bounds. Nothing here imports a solver."""
