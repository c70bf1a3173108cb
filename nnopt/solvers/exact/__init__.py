"""Enumerations that prove the best answer to a tiny problem of bits or of assignments."""
