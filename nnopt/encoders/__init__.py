"""The encodings that several kinds of problem share: problem to network, and state to solution."""
