Route #1: 4 3
Route #2: 1 0
Cost 55.67253287422331
