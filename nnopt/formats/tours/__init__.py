"""TSPLIB's files, and the tours that other programs write."""
