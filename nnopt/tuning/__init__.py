"""`Model`, which holds trained networks and chosen settings, and the weight tuner that reads it."""
