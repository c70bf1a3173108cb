"""Bridges to other libraries, each loaded only on use."""
