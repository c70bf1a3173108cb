"""The net of a constraint model, and its dynamics."""
