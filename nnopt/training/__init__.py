"""Training the models in `nnopt.tuning` on the results of solves."""
