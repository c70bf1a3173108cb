"""The networks themselves, which know nothing of problems."""
