"""Fitting the models in `nnopt.tuning`, by running solves."""
