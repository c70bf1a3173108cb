"""Roster a ward for a week: hard rules for cover and rest, and soft ones for what people wish."""

import itertools

import nnopt

nurses = ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus"]
days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
needed = {"early": 2, "late": 2, "night": 1}
days_off = {"Ada": ["Sat", "Sun"], "Ben": ["Sat", "Sun"], "Cleo": ["Sat"], "Eli": ["Wed"]}

model = nnopt.ConstraintModel(list(itertools.product(nurses, days, needed)))
for day, (shift, count) in itertools.product(days, needed.items()):
    model.exactly(count, of=[(nurse, day, shift) for nurse in nurses], name=f"{day} {shift}")
for nurse in nurses:
    on = {day: [(nurse, day, shift) for shift in needed] for day in days}
    for day in days:
        model.at_most(1, of=on[day], name=f"{nurse} works once on {day}")
    for day, after in itertools.pairwise(days):
        too_soon = [(nurse, day, "night"), (nurse, after, "early"), (nurse, after, "late")]
        model.at_most(1, of=too_soon, name=f"{nurse} rests after the night of {day}")

    # A penalty makes a constraint soft. A squared one shares out what cannot be avoided.
    week, nights = itertools.chain(*on.values()), [(nurse, day, "night") for day in days]
    model.exactly(5, of=week, name=f"{nurse} works five days", penalty=4, squared=True)
    model.at_most(2, of=nights, name=f"{nurse} works few nights", penalty=2)
    for day in days_off.get(nurse, []):
        model.at_most(0, of=on[day], name=f"{nurse} wants {day} off", penalty=3)

result = nnopt.solve(model, seed=0)
assert result.feasible, result.violations
shifts = {(nurse, day): shift for (nurse, day, shift), taken in result.labeled.items() if taken}
print(*(f"{cell:6}" for cell in ["", *days]))
for nurse in nurses:
    print(*(f"{cell:6}" for cell in [nurse, *(shifts.get((nurse, day), "-") for day in days)]))
print(f"\nThe wishes that are not met cost {result.objective}:")
print(*model.unmet(result.solution), sep="\n")
