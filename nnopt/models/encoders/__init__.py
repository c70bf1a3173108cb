"""A constraint model as a net of whole-number neurons, and as a linear program."""
