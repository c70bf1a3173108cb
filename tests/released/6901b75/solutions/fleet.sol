Route #1: 5 2
Route #2: 4 3 1
Cost 34.163821006641975
