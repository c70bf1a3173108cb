"""The net of a constraint model, and the circuit that relaxes it."""
