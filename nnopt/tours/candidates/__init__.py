"""Each city's likeliest neighbours in a tour. Start at `choice.py`."""
