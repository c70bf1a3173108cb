"""The travelling salesman problem, and the checks of its input and of a tour."""
