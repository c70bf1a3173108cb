"""The dynamics, one file each. They see networks, never problems."""
