Route #1: 4 3
Route #2: 1
Cost 43.815540219430666
