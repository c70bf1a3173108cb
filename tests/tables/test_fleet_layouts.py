"""Known fleets, saved in many layouts with their vehicles and depots, come back the same."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

import nnopt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ROUNDS = 12  # random days for each way to save them
SPEED = 40  # km/h
HEADINGS = {
    "name": ["Name", "customer", "STOP NAME"],
    "lat": ["Latitude", "lat"],
    "lon": ["Longitude", "lng"],
    "demand": ["Weight (kg)", "demand_kg", "Load", "KG"],
    "returns": ["Returns", "Empties (kg)", "pickup_weight"],
    "kind": ["Type", "action"],
    "earliest": ["Earliest", "tw_start", "Deliver after"],
    "latest": ["Latest", "tw_end", "Deadline"],
    "window": ["Window", "Time slot"],
    "service": ["Service (min)", "duration", "Unloading time"],
    "driver": ["Driver", "vehicle", "Van ID"],
    "capacity": ["Capacity", "Payload (kg)", "max_load", "capacity_kg"],
    "start": ["Start", "Base", "start_location"],
    "start lat": ["start_lat", "Latitude", "Depot lat"],
    "start lon": ["start_lon", "Longitude", "Depot lng"],
    "shift": ["Shift", "Working hours", "Available"],
    "from": ["Shift start", "Starts", "available_from"],
    "to": ["Shift end", "Finishes", "End time"],
    "works": ["Active", "On duty"],
}


def random_day(rng):
    """Two depots and then the orders; and three vans, of which the last is off duty."""
    size = int(rng.integers(6, 12))
    opens = rng.integers(16, 24, size) * 30
    is_return = rng.random(size) < 0.3
    stops = pd.DataFrame(
        {
            "name": ["Depot", "Depot 2", *(f"Shop {n}" for n in range(size - 2))],
            "lat": (48 + rng.random(size) / 5).round(5),
            "lon": (11 + rng.random(size) / 5).round(5),
            "load": rng.integers(2, 80, size) / 4,
            "is_return": is_return & (np.arange(size) > 2),
            "earliest": opens,
            "latest": opens + rng.integers(6, 12, size) * 30,
            "service": rng.integers(1, 5, size) * 5,
        }
    )
    vans = pd.DataFrame(
        {
            "driver": ["Zoë", "Van", "Cem"],
            "capacity": rng.integers(50, 99, 3),
            "home": [0, rng.integers(2), 0],
            "from": rng.integers(14, 17, 3) * 30,
            "to": rng.integers(36, 40, 3) * 30,
        }
    )
    return stops, vans


def known_problem(stops, vans):
    orders = stops[2:].set_index("name")
    fleet = [
        nnopt.Vehicle(
            van.capacity, stops.name[van.home], shift=(van["from"], van.to), name=van.driver
        )
        for _, van in vans[:2].iterrows()
    ]
    return nnopt.Routing.from_points(
        stops[["lat", "lon"]].to_numpy(),
        "haversine",
        labels=stops.name,
        speed=SPEED / 60,
        vehicles=[*fleet, nnopt.Vehicle(start="Depot 2", count=0)],
        demands=dict(orders.load * ~orders.is_return),
        pickups=dict(orders.load * orders.is_return),
        time_windows={name: (row.earliest, row.latest) for name, row in orders.iterrows()},
        service_times=dict(orders.service),
    )


def clock(rng, how):
    """One way to write minutes as a time of day."""
    formats = ["%H:%M", "%I:%M %p", "%H:%M:%S", "%Hh%M"]
    pattern = rng.choice(formats + [""] * (how == "workbook"))
    return lambda m: dt.time(*divmod(m, 60)).strftime(pattern) or dt.time(*divmod(m, 60))


def window(opens, closes):
    return [
        f"{a // 60}:{a % 60:02}-{b // 60}:{b % 60:02}" for a, b in zip(opens, closes, strict=True)
    ]


def stop_columns(stops, rng, how):
    table = stops[["name", "lat", "lon", "service"]].astype(object)
    if rng.random() < 0.5:
        table["demand"] = stops.load
        table["kind"] = np.where(stops.is_return, rng.choice(["Pickup", "collection"]), "Delivery")
    else:
        table["demand"] = stops.load.where(~stops.is_return)
        table["returns"] = stops.load.where(stops.is_return)
    if rng.random() < 0.5:
        table["window"] = window(stops.earliest, stops.latest)
    else:
        table[["earliest", "latest"]] = stops[["earliest", "latest"]].map(clock(rng, how))
    table["Postcode"] = rng.integers(80000, 82000, len(stops))
    table["Order value"] = rng.integers(10, 900, len(stops))
    table = table.astype(object)
    table.loc[:1, table.columns[3:]] = None
    return table


def van_columns(stops, vans, by_name, rng, how):
    table = vans[["driver", "capacity"]].assign(works=["yes", "Yes", "no"])
    if by_name:
        table["start"] = stops.name[vans.home].to_numpy()
    else:
        table[["start lat", "start lon"]] = stops.loc[vans.home, ["lat", "lon"]].to_numpy()
    if rng.random() < 0.5:
        table["shift"] = window(vans["from"], vans.to)
    else:
        table[["from", "to"]] = vans[["from", "to"]].map(clock(rng, how))
    return table.assign(Phone=["0171 5550101", "+49 171 5550102", "0171 5550103"])


def save(tables, folder, rng, how):
    """Save each table with its columns in any order. Returns the arguments of `read`."""
    paths = {}
    for title, table in tables.items():
        names = {name: str(rng.choice(spellings)) for name, spellings in HEADINGS.items()}
        tables[title] = table[rng.permutation(table.columns)].rename(columns=names)
        paths[title] = folder / f"{title}.csv"
    if how == "workbook":
        with pd.ExcelWriter(folder / "day.xlsx") as book:
            for title in rng.permutation(list(tables)):
                top, left = rng.integers(3, size=2)
                tables[title].to_excel(
                    book, sheet_name=title, index=False, startrow=top, startcol=left
                )
        return {"path": folder / "day.xlsx"}
    for title, table in tables.items():
        text = table.to_csv(index=False, sep={"plain": ",", "tabs": "\t", "spreadsheet": ";"}[how])
        if how == "spreadsheet":
            text = "\ufeffTuesday's round\n\n" + text.replace(".", ",") + ";;\n"
        paths[title].write_text(text, "utf-8", newline="\r\n" if how == "spreadsheet" else "\n")
    return {"path": paths["orders"], "vehicles": paths["vehicles"], "depot": paths.get("depots")}


def driven(problem, plan):
    """What a plan comes to on a problem: every time, load and distance, and every limit."""
    days = problem.schedule(plan)
    figures = [np.column_stack([day.start, day.departure, day.load, day.distance]) for day in days]
    kinds = problem.types([problem.vehicle_number(name) for name in plan])
    orders = problem.labels.positions([name for route in plan.values() for name in route])
    limits = [getattr(problem.fleet, name)[kinds] for name in ("capacity", "earliest", "latest")]
    sizes = [len(problem.stops), problem.fleet.available.sum()]
    return np.concatenate([*figures, *limits, problem.time_windows[orders], sizes], axis=None)


@pytest.mark.parametrize("depots", ["among the stops", "in a table", "by the vehicles"])
@pytest.mark.parametrize("how", ["plain", "tabs", "spreadsheet", "workbook"])
def test_fleets(tmp_path, how, depots):
    rng = np.random.default_rng([len(how), len(depots), ord(how[0])])
    for _ in range(ROUNDS // (3 if how == "workbook" else 1)):
        stops, vans = random_day(rng)
        table = stop_columns(stops, rng, how)
        by_name = depots != "by the vehicles" and rng.random() < 0.5
        rows = table if depots == "among the stops" else table[2:]
        tables = {"orders": rows.sample(frac=1, random_state=rng)}
        tables["vehicles"] = van_columns(stops, vans, by_name, rng, how)
        if depots == "in a table":
            tables["depots"] = stops[["name", "lat", "lon"]][:2]
        problem = nnopt.read(**save(tables, tmp_path, rng, how), speed=SPEED)
        orders = rng.permutation(stops.name[2:]).tolist()
        plan = {"Zoë": orders[:2], "Van": orders[2:]}
        truth = driven(known_problem(stops, vans), plan)
        assert driven(problem, plan) == pytest.approx(truth), problem.reading
