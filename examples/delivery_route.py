"""Plan a round trip through a table of stops, learn how good it is, and save it."""

import pandas as pd

import nnopt

stops = pd.DataFrame(
    [
        ("Berlin", 52.52, 13.41),
        ("Munich", 48.14, 11.58),
        ("Hamburg", 53.55, 9.99),
        ("Stuttgart", 48.78, 9.18),
        ("Leipzig", 51.34, 12.37),
        ("Cologne", 50.94, 6.96),
        ("Frankfurt", 50.11, 8.68),
    ],
    columns=["name", "latitude", "longitude"],
)
problem = nnopt.TSP.from_points(stops, start="Leipzig")
result = nnopt.solve(problem)

print(" > ".join(result.labeled))
print(f"{result.objective:.0f} km; no tour is under {nnopt.lower_bound(problem):.0f} km")
for path in "route.csv", "route.xlsx", "route.html", "route.gpx", "route.geojson":
    nnopt.write_solution(problem, result.solution, path)
