"""Classical tour improvement."""
