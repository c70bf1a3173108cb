"""The constraint model: its variables, objective and rows."""
