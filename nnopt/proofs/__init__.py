"""Lower bounds on a tour's length."""
