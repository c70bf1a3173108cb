"""Plan production week by week: each set-up costs, stock costs, and the plant has a capacity."""

import itertools

import nnopt

demand = {
    "bolts": [20, 35, 10, 25, 30, 15],
    "nuts": [15, 10, 30, 20, 10, 35],
    "washers": [30, 5, 20, 15, 25, 10],
}
weeks, capacity, set_up_cost, stock_cost = range(1, 7), 100, 60, 1

costs, bounds = {}, {}
for product, week in itertools.product(demand, weeks):
    costs["set up", product, week] = set_up_cost
    costs["make", product, week] = 0
    costs["stock", product, week] = stock_cost
    bounds["make", product, week] = 0, capacity
    bounds["stock", product, week] = 0, sum(demand[product][week:])

model = nnopt.ConstraintModel(list(costs), minimize=costs, bounds=bounds)
for product, week in itertools.product(demand, weeks):
    made, due = ("make", product, week), demand[product][week - 1]
    balance = {made: 1, ("stock", product, week): -1}
    if week > 1:
        balance["stock", product, week - 1] = 1
    model.limit(balance, lower=due, upper=due, name=f"{product} due in week {week}")
    needs_set_up = {made: 1, ("set up", product, week): -capacity}
    model.limit(needs_set_up, upper=0, name=f"set-up for {product} in week {week}")
for week in weeks:
    output = [("make", product, week) for product in demand]
    model.at_most(capacity, of=output, name=f"capacity in week {week}")

result = nnopt.solve(model, seed=0)
assert result.feasible, result.violations
print(f"{'week':8}", *(f"{week:4}" for week in weeks))
for product in demand:
    print(f"{product:8}", *(f"{result.labeled['make', product, week]:4}" for week in weeks))
print(f"\ncost {result.objective}; no plan costs less than {result.bound}")
