"""Give each of a week's shifts to one worker, at the least cost, with the constraint model."""

import itertools

import numpy as np

import nnopt

workers = ["A", "B", "C", "D"]
days = ["Mon", "Tue", "Wed", "Thu", "Fri"]
hours = {"early": 8, "late": 6}
jobs = list(itertools.product(workers, days, hours))
costs = np.random.default_rng(0).integers(1, 10, len(jobs))

model = nnopt.ConstraintModel(jobs, minimize=costs)
for day, shift in itertools.product(days, hours):
    model.exactly(1, of=[(worker, day, shift) for worker in workers], name=f"{day} {shift}")
for worker in workers:
    week = {job: hours[job[2]] for job in jobs if job[0] == worker}
    model.limit(week, lower=12, upper=20, name=f"hours of {worker}")
    for day in days:
        model.at_most(1, of=[(worker, day, shift) for shift in hours], name=f"{worker} on {day}")

result = nnopt.solve(model, seed=0)
print(f"cost {result.objective}, feasible: {result.feasible}")
for worker in workers:
    taken = [
        f"{day} {shift}" for day in days for shift in hours if result.labeled[worker, day, shift]
    ]
    print(f"{worker}: {', '.join(taken)}")
