Route #1: 4 3
Route #2: 2 1
Cost 39
