"""Plan a day for three vans from a spreadsheet, and save a sheet for each driver and a map."""

import pandas as pd

import nnopt
from nnopt.plotting import save_plot

pd.DataFrame(
    [
        ("Depot", 52.520, 13.405, None, "8:00-18:00", None),
        ("Bakery", 52.531, 13.386, 8, "9:30-11:00", "15 min"),
        ("Café", 52.497, 13.411, 12, "before 2:15 PM", "10 min"),
        ("Bookshop", 52.481, 13.435, 9, "9:30-12:00", "15 min"),
        ("Clinic", 52.550, 13.355, 14, "11am-1pm", "20 min"),
        ("School", 52.569, 13.402, 7, None, "10 min"),
        ("Nursery", 52.515, 13.500, 11, "after 10:00", "10 min"),
        ("Garage", 52.466, 13.385, 10, None, "5 min"),
        ("Hotel", 52.516, 13.304, 13, "9:00-10:00", "15 min"),
        ("Florist", 52.456, 13.332, 6, None, "10 min"),
    ],
    columns=["Name", "Latitude", "Longitude", "Parcels", "Window", "Service"],
).to_excel("stops.xlsx", index=False)

# The same as: nnopt solve stops.xlsx --vehicles 3 --capacity 40 --speed 25km/h
problem = nnopt.read("stops.xlsx", vehicles=3, capacity=40, speed="25km/h")
result = nnopt.solve(problem)

for day in problem.schedule(result.solution):
    print(f"{day.name}: {day.distance[-1]:.1f} km")
    for name, start in zip(problem.labels.take(day.stop), day.start, strict=True):
        print(f"  {problem.clock.show(start)}  {name}")
for path in "plan.xlsx", "plan.html", "plan.gpx":
    nnopt.write_solution(problem, result.solution, path)
save_plot(problem, result, "plan.png")
