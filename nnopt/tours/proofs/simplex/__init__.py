"""A dual simplex method for programs that change a little between many solves."""
