"""Integer programs in .lp and .mps files, and their solutions."""
