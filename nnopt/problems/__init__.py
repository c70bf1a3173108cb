"""What is asked. Nothing here solves."""
