"""What a fleet's tables say is kept to or asked about, and every option that is offered works."""

import ast
import math
import re
from pathlib import Path

import openpyxl
import pytest

import nnopt
from nnopt import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
# The corners of a rectangle, whose diagonal is 50: one van drives 140, and a van for each 240.
STOPS = "name,x (km),y (km),kg|Depot,0,0,|A,30,0,4|B,30,40,3|C,0,40,2"
ORDERS = STOPS.replace("Depot,0,0,|", "")
TIMES = ",P,Q,R|P,0,5,7|Q,5,0,3|R,7,3,0"
SETTING = re.compile(r"(\w+)=('[^']*'|\[.*?\]|\{.*?\}|\w+) \(--")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, rows):
    Path(name).write_text(rows.replace("|", "\n"), "utf-8")
    return name


def beside(more, stops=STOPS):
    return "|".join(map(",".join, zip(stops.split("|"), more.split("|"), strict=True)))


def read(stops=STOPS, **options):
    for name in "vehicles", "depot", "matrix":
        if "|" in str(options.get(name)):
            options[name] = saved(f"{name}.csv", options[name])
    return nnopt.read(saved("stops.csv", stops), **options)


def cost(stops=STOPS, **options):
    result = nnopt.solve(read(stops, **options))
    assert result.feasible
    return result.objective


def refusal(stops=STOPS, **options):
    with pytest.raises(InputError) as caught:
        read(stops, **options)
    return str(caught.value)


def choices_in(message):
    """For each question, the options of each choice that a user could copy."""
    questions = []
    for question in re.split(r" \(\d+\) ", message):
        ways = [dict(SETTING.findall(way)) for way in question.split("; for ")]
        ways = [way for way in ways if way and not re.search("FILE|LAT,LON|=N", str(way))]
        questions += [[{k: ast.literal_eval(v) for k, v in w.items()} for w in ways]] * bool(ways)
    return questions


def asked(stops, offers, **options):
    """Check that one message is enough, and that no choice in it is a dead end."""
    message = refusal(stops, **options)
    assert re.search(offers, message), message
    settled = dict(options)
    for first, *others in choices_in(message):
        for other in others:
            follow(stops, settled | other)
        settled |= first
    return read(stops, **settled)


def follow(stops, options):
    try:
        read(stops, **options)
    except InputError as error:
        firsts = {k: v for first, *_ in choices_in(str(error)) for k, v in first.items()}
        read(stops, **options | firsts)


@pytest.mark.parametrize(
    ("cells", "offers"),
    [
        ("Skills||gas|gas|", r"'Skills' \(skills\).*--ignore-columns Skills"),
        ("Zone,Assigned driver|,|1,Al|1,Bo|2,", "--ignore-columns 'Zone,Assigned driver'"),
        ("Priority||1|2|1", "^(?!.*prize).*--ignore-columns Priority"),
        ("Date||2027-01-04|2027-01-04|2027-01-05", "several days"),
        ("Day||1|2|1", "several days"),
        ("Visit on||Mon|Tue|Mon", "several days"),
        ("Passage||lundi|mardi|lundi", "several days"),
        ("Last arrival||9:00|10:30|", "--latest-column 'Last arrival'"),
        ("Soort||ophalen|levering|levering", "--kind-column Soort"),
        ("State||open|cancelled|open", "not to be served"),
        ("Termin||9:00-10:00||", "--window-column Termin.*--speed 30km/h"),
        ("Quand||8h-10h|14h-16h|", "--window-column Quand"),
        ("Wann||0800-1000|ganztags|1400-1600", "--ignore-columns Wann"),
        ("Updated window||9:00-10:00||", "--window-column 'Updated window'"),
        ("Delivery type||Pick-up (empties)||", "--kind-column 'Delivery type'"),
        ("UoM||kg|t|kg", "units of load"),
        ("Include||yes|no|yes", "not to be served"),
        ("Related||B|A|", "^(?!.*--pickup).*--ignore-columns Related"),
        (
            "Type,Deliver to|depot,|pickup,B|delivery,|delivery,",
            "^(?!.*--pickup-column).*Deliver to",
        ),
        ("Créneau||9-12|14-17|", "--window-column Créneau"),
        ("Heure limite||11:30||", "^(?!.*service).*--latest-column 'Heure limite'"),
        ("Notes||ring twice|only after 14:00|", "--ignore-columns Notes"),
        ("Wish||morning||afternoon", "--ignore-columns Wish"),
        ("Halt||10 min|5 min|", "--service-column Halt"),
        ("최초,최종|0,600|30,90|200,260|60,150", "--earliest-column 최초.*--latest-column 최종"),
        ("Window,Window 2|,|8:00-9:00,14:00-15:00|,|,", "^(?!.*--window).*'Window 2'"),
        ("Pickup address,Delivery address|,|Mill 1,Elm 3|Mill 1,Oak 5|Dock 2,Ash 7", "trips"),
        ("Not until|||A|", "--pickup-column 'Not until'"),
        ("Was||Pickup|Delivery|Delivery", "--kind-column Was"),
        ("Type|depot|pickup|both|delivery", "'both'.*--kind-column Type"),
        ("Type||Parcel pickup||", "'Parcel pickup'.*--kind-column Type"),
        ("Type,Ref|depot,|pickup,7|delivery,7|delivery,8", "--pair-column Ref"),
        ("Pickup||1|2|", "--return-columns Pickup"),
        ("order_wt||1|2|3", "--demand-columns kg,order_wt"),
        ("Returns (m3)||1|2|", r"'Returns \(m3\)'"),
        ("Service||5|5|5", "--speed 30km/h.*--ignore-columns Service"),
    ],
)
def test_a_column_that_looks_like_a_rule_is_asked_about(cells, offers):
    stops = beside(cells, STOPS.replace(",4|", ",3|"))
    assert isinstance(asked(stops, offers, capacity=9), nnopt.Routing)


def test_other_columns_are_carried_along_and_listed():
    headings = "Postcode,Phone,Order value,Amount due,House no,Notes,Date,Region,Created"
    row = "80{0}0,0316 55512{0},1{0}9.5,2{0},{0}-9,ring twice,2027-01-04,East {0},2027-01-0{0} 9:15"
    problem = read(beside("|".join([headings, *map(row.format, "1234")])), capacity=9)
    assert f"carried along: {str(headings.split(','))[1:-1]}" in problem.reading
    assert nnopt.solve(problem).objective == 140


def test_a_rule_that_is_alike_for_all_is_none():
    assert "carried along" in read(beside("Priority,Zone|,|M,1|M,1|M,1"), capacity=9).reading


def test_returns_do_not_hide_demands_under_an_unknown_heading():
    stops = beside("Empties||1|1|", STOPS.replace("kg", "Kegs"))
    assert asked(stops, "--demand-columns Kegs", capacity=9).loads.preload.sum() == 9


@pytest.mark.parametrize(
    ("heading", "vans", "message"),
    [
        ("Weight (oz)", "Van,Capacity (lb)|Al,9", "--load-unit oz"),
        ("Volume (dm3)", "Van,Capacity (m3)|Al,9", "--load-unit l"),
        ("Demand (kegs)", "Van,Capacity (pallets)|Al,9", "differ in unit"),
        ("kg", "Van,Cost (JPY)|Al,9", "is money"),
        ("kg", "Van,Cost (EUR),Cost per km (cents)|Al,9,50", "differ in currency"),
        ("kg", "Van,Cost (per 100 km)|Al,9", "no fixed cost"),
        ("kg", "Van,Speed (knots)|Al,9", "write the speed as"),
    ],
)
def test_no_unit_is_lost(heading, vans, message):
    assert message in refusal(STOPS.replace("kg", heading), vehicles=vans)


@pytest.mark.parametrize(
    "vans", ["Speed (miles per hour)|30|", "speed_mph|30|30", "Speed|30 mi/h|"]
)
def test_a_speed_among_the_vehicles(vans):
    assert read(vehicles=beside(vans, "Van|Al|Bo")).speed == pytest.approx(0.804672)


def test_warehouses_may_be_customers():
    stops = "name,x,y|Factory,0,0|Warehouse 1,30,0|Warehouse 2,30,40"
    assert "--bases none" in refusal(stops, vehicles=2, depot="Factory")
    assert cost(stops, vehicles=2, depot="Factory", bases="none") == 120
    assert cost(beside("Type||Warehouse|Shop|Shop"), capacity=9) == 140


def test_a_row_of_a_type_that_no_order_has():
    stops = beside("type||park|park|park|refill", f"{STOPS}|Tap,500,0,")
    assert nnopt.solve(asked(stops, "'Tap'.*--bases Tap", capacity=9)).objective == 140


def test_shipments_are_not_read_as_legs():
    stops = "id,weight,origin,destination|1,621,P,Q|2,811,Q,R|3,400,R,P"
    assert asked(stops, "trips.*--layout legs", vehicles=2).size == 3


def test_a_place_of_the_matrix_without_an_order_is_offered_as_the_depot():
    problem = asked("name,kg|Q,2|R,2", "matrix's 'P'", matrix=TIMES, capacity=9)
    assert nnopt.solve(problem).objective == 15


def test_vehicles_as_programs_head_them():
    vans = "truck_id,start_depot_id,end_depot_id,fixed_cost_usd,cost_per_km_usd,max_shift_min"
    depots = "depot_id,x,y|D1,0,0|D2,0,10"
    fleet = read(ORDERS, vehicles=f"{vans}|T,D1,D2,60,0.5,600", depot=depots, speed=60).fleet
    assert (fleet.start[0], fleet.end[0], fleet.fixed_cost[0], fleet.max_duration[0]) == (
        3,
        4,
        120,
        600,
    )
    assert "'Bo' may start" in refusal(ORDERS, vehicles="Van,Depot|Al,D1|Bo,", depot=depots)
    assert "is money" in refusal(vehicles="Van,Cost,Cost per km|Al,9,1|Bo,9,2")


def test_a_zero_is_no_pickup():
    stops = "id,x,y,demand,pickup id|0,0,0,0,0|1,30,0,5,0|2,30,40,-5,1"
    assert read(stops, capacity=9).schedule([[1, 2]])[0].load.ravel().tolist() == [0, 5, 0, 0]


def test_a_tour_asks_only_about_what_would_change_it():
    assert isinstance(read(beside("Service,Zone|,|5,1|5,2|5,1")), nnopt.TSP)
    stops = beside("Deadline||12:00|12:00|8:45")
    assert "--vehicles 1" in refusal(stops)
    assert isinstance(read(stops, ignore_columns="deadline"), nnopt.TSP)
    plan = nnopt.solve(read(stops, vehicles=1, speed=60, shift="8:00")).labeled
    assert plan == {"vehicle 1": ["C", "B", "A"]}


def test_all_questions_come_in_one_message():
    stops = (
        "id,x,y,load,opens,due|0,9.1011,48.7712,0,0,700|1,9.1523,48.7934,3,20,95|2,9.2,48.75,4,0,80"
    )
    offers = "3 things.*--metric haversine.*--speed 30km/h.*--time-unit min"
    problem = asked(stops, offers, capacity=9)
    assert problem.time_windows.tolist() == [[0, 700], [20, 95], [0, 80]]
    assert "clock" not in refusal(stops, capacity=9)  # 95 is no time of day.


def test_a_capacity_without_demands_is_offered_the_column_that_fits():
    stops = "name,zip,pkg_wt,lat,lng|Depot,1010,0,48.2,16.3|A,1020,3,48.3,16.4"
    problem = asked(stops, "^(?!.*columns (lng|zip)).*: for 'pkg_wt'", capacity=9)
    assert problem.loads.preload.ravel().tolist() == [0, 3]


def test_service_times_beside_a_bare_matrix_are_offered_minutes():
    stops = "name,service_min|P,0|Q,10|R,20"
    problem = asked(stops, "--matrix-unit min", matrix=TIMES, vehicles=1)
    assert problem.schedule([["Q", "R"]])[0].arrival.tolist() == [0, 5, 18, 45]


@pytest.mark.parametrize(
    "stops",
    [
        "name,x (km),y (km),kg,Returns|Depot,0,0,,|A,30,0,,4|B,30,40,3,|C,0,40,2,",
        beside("Type|Depot|Pick-up|Delivery|delivery"),
        beside("Action||collect|drop off|", STOPS.replace(",4|", ",-4|")),
    ],
)
def test_returns_ride_back_once_there_is_room(stops):
    result = nnopt.solve(read(stops, vehicles=1, capacity=5))
    assert (result.objective, result.labeled) == (140, {"vehicle 1": ["C", "B", "A"]})


def test_pairs_by_kind():
    stops = beside("Type,Pair|depot,|delivery,7|delivery,|pickup,7", STOPS.replace(",2", ","))
    problem = read(stops, capacity=9)
    assert problem.schedule([["C", "B", "A"]])[0].load.ravel().tolist() == [3, 7, 4, 0, 0]
    assert not nnopt.evaluate(problem, [["A", "B", "C"]]).feasible


def test_one_pickup_for_several_deliveries():
    stops = beside("Type,Ref|depot,|pickup,7|delivery,7|delivery,7", STOPS.replace(",4|", ",5|"))
    assert asked(stops, "--pair-column Ref", capacity=9).precedences.tolist() == [[1, 2], [1, 3]]
    assert "--vehicles 1" in refusal(stops)


def test_loads_in_units_that_differ():
    vans = "Van,Capacity (lbs)|Al,11|Bo,4 kg"
    problem = asked(STOPS, "differ in unit.*--load-unit kg", vehicles=vans)
    assert problem.fleet.capacity.ravel().tolist() == pytest.approx([4.98951607, 4])
    stops = "name,x (km),y (km),weight|Depot,0,0,|A,30,0,1.2 t|B,30,40,300 kg"
    assert asked(stops, "--load-unit t", capacity=2).loads.preload.ravel().tolist() == [0, 1.2, 0.3]
    assert "differ in unit" in refusal(stops.replace("300 kg", "300"), capacity=2)
    assert "convert one" in refusal(stops.replace("300 kg", "3 m3"), capacity=2)


@pytest.mark.parametrize("unit", ["kg", "t"])
@pytest.mark.parametrize("kilograms", [1130, 2010])
def test_an_order_may_fill_a_van_whose_capacity_has_another_unit(kilograms, unit):
    stops = f"name,x,y,weight|Yard,0,0,|A,30,0,{kilograms} kg"
    assert cost(stops, vehicles=f"Van,Capacity|Al,{kilograms / 1000} t", load_unit=unit) == 60


def test_an_order_over_every_capacity_is_split_if_the_user_says_so():
    stops = "name,x (km),y (km),litres|Yard,0,0,|A,30,0,7500|B,30,40,2000"
    problem = asked(stops, "--split.*--partial", capacity=5000)
    result = nnopt.solve(problem)
    assert result.objective == 60 + 120
    nnopt.write_solution(problem, result.solution, "plan.csv")
    assert re.search(r"A \(part 2\),.*,30,0,2500,", Path("plan.csv").read_text())
    assert nnopt.evaluate(problem, nnopt.read_solution(problem, "plan.csv")).feasible
    vans = "Van,Capacity,Count|Big,4000,1|Small,2000,3"
    loads = read(stops, vehicles=vans, split=True).loads.preload.ravel()
    assert loads.tolist() == [0, 4000, 2000, 2000, 1500]


def test_an_impossible_order_is_left_out_of_a_partial_plan():
    stops = beside("Latest||8:10||")
    problem = asked(stops, "--partial", vehicles=1, speed=60, shift="8:00")
    result = nnopt.solve(problem)
    assert (result.objective, problem.unserved(result.solution)) == (120, [1])
    assert "closes at 08:10" in str(result.violations[0])


@pytest.mark.parametrize(
    "depot", ["0,0", (0, 0), "id,Name,x (km),y (km)|9,Store,0,0", "Stores||y;x|0;0"]
)
def test_a_depot_that_is_not_among_the_stops(depot):
    assert "--depot LAT,LON" in refusal(ORDERS, capacity=9)
    assert cost(ORDERS, depot=depot, capacity=9) == 140
    assert cost(STOPS, depot=depot, capacity=4) == 240


def test_a_first_orders_window_puts_no_stop_out_of_reach():
    orders = beside("Time window|08:00-09:00|14:00-15:00|16:00-17:00", ORDERS)
    assert "--partial" not in refusal(orders, capacity=9, speed="60km/h")
    assert cost(orders, depot="0,0", capacity=9, speed="60km/h") == 140


def test_a_depots_own_hours_and_place():
    depot = "name,x,y,Opening hours|Store,0,0,7:00-16:00"
    problem = read(beside("Latest|9:00||", ORDERS), depot=depot, speed=60)
    assert (problem.fleet.earliest[0], problem.fleet.latest[0]) == (420, 960)
    orders = "order,zone code,kg|1,Q,2|2,R,2|3,Q,2".replace("zone code", "place")
    for depot in "P", "name,place|Store,P":
        assert cost(orders, matrix=TIMES, depot=depot, capacity=4) == 10 + 14
    assert "no row for 'Store'" in refusal(orders, matrix=TIMES, depot="name|Store")


def test_orders_that_are_numbered_as_the_places_are():
    orders, matrix = "Order,Location,kg|1,13,1|11,12,1", TIMES.replace("P", "11")
    matrix = matrix.replace("Q", "12").replace("R", "13")
    assert cost(orders, matrix=matrix, place_column="Location", vehicles="Van,Start|Al,11") == 15
    for depot in "name,Postcode|Store,11", "12":
        problem = read(orders, matrix=matrix, place_column="Location", depot=depot)
        assert problem.loads.preload.sum() == 2


def test_a_table_of_depots_in_its_own_units():
    depot = "name,x (m),y (m),Service time|Store,0,10000,20"
    problem = read(beside("Service (min)|5|5|5", ORDERS), depot=depot, speed=60)
    assert problem.places.points[3].tolist() == [0, 10]
    assert problem.service_times.tolist() == [5, 5, 5, 20]
    assert read(ORDERS, depot="name,x,y|A,30,0").loads.preload.sum() == 9


def test_homes_of_one_name():
    problem = read(ORDERS, vehicles="Driver,Start,Start x,Start y|Al,Home,0,0|Bo,Home,0,10")
    assert problem.places.points[problem.fleet.start].tolist() == [[0, 0], [0, 10]]


def test_a_table_of_depots_has_the_stops_order_of_coordinates():
    axes = {"metric": "haversine", "coordinate_columns": [2, 3]}
    problem = read("name,x,y|A,48.21,16.37|B,48.25,16.41", depot="y,x|16.35,48.2", **axes)
    assert problem.places.points[2].tolist() == [48.2, 16.35]


def test_coordinates_that_may_be_swapped():
    stops = "name,lat,lon|A,48.21,16.37|B,48.25,16.41"
    assert "--trust-coordinates" in refusal(stops, depot="16.35,48.2")
    assert "out of range" in refusal(stops, depot="116.35,48.2")
    assert read(stops, depot="48.2, 16.35").places.points[2].tolist() == [48.2, 16.35]


@pytest.mark.parametrize(
    "stops",
    [
        "Name,x (km),y (km),Service|A,30,0,60|B,30,40,50|C,0,40,70",
        "Name,x (km),y (km),Window|A,30,0,9:00-10:00|B,30,40,8:00-12:00|C,0,40,13:00-15:00",
        "Job,x (km),y (km)|1,30,0|2,30,40|3,0,40",
        "Name,x (km),y (km),kg,Type|A,30,0,0,delivery|B,30,40,1,delivery|C,0,40,1,delivery",
        "Name,x (km),y (km),kg,Window|A,30,0,,9:00-10:00|B,30,40,1,8:00-12:00|C,0,40,1,",
    ],
)
def test_a_first_row_that_looks_like_an_order_is_not_taken_for_the_depot(stops):
    assert "may not be the depot" in refusal(stops, vehicles=2, speed=60)
    assert len(read(stops, vehicles=2, speed=60, depot=(0, 0)).stops) == 3


def test_a_depot_further_down():
    stops = "name,type,x,y|A,shop,30,0|B,{},0,0|C,shop,30,40"
    assert read(stops.format("depot"), vehicles=2).depots.tolist() == [1]
    problem = asked(stops.replace("B,{}", "Old depot,"), "the first row or", vehicles=2)
    assert problem.depots.tolist() == [1]


def test_a_depot_by_a_flag_or_by_its_id():
    stops = "id,x,y,is_depot|1,30,0,False|2,0,0,True|3,30,40,False"
    assert read(stops, vehicles=2).depots.tolist() == [1]
    depots = "depot_id,name,x,y|1,North,0,99|2,South,0,0"
    assert cost(ORDERS, depot=depots, vehicles="van,depot_id|Al,2") == 140
    numbered = ORDERS.replace("A,", "1,").replace("B,", "2,").replace("C,", "3,")
    assert cost(numbered, depot=depots, vehicles="van,depot_id|Al,2") == 140


def test_words_that_stops_and_vehicles_share_are_asked_about():
    vans = "Van,Types|Al,cold;dry|Bo,dry"
    for cells in "Types||cold|dry|", "Who||Al||Bo":
        asked(beside(cells), "cannot match.*--ignore-columns", vehicles=vans)


def test_a_base_that_no_vehicle_uses_is_no_customer():
    stops = f"{STOPS}|Home Al,0,10,|Home Bo,500,0,"
    vans = "Driver,Capacity,Start|Al,9,Home Al|Cy,9,Depot"
    problem = asked(stops, "'Home Bo'.*--bases 'Home Bo'", vehicles=vans)
    assert nnopt.solve(problem).objective == pytest.approx(100 + math.hypot(30, 10))
    absent = "Driver,Capacity,Start,Available|Bo,9,Home Bo,no|Al,9,Home Al,no|Cy,9,Depot,yes"
    assert cost(stops, vehicles=absent) == 140


def test_several_depots():
    stops = beside("Type|Depot||||Depot", f"{STOPS}|North,30,50,")
    assert nnopt.solve(asked(stops, "--depot Depot.*--depot North", vehicles=1)).objective == 140
    assert cost(stops, capacity=4) == pytest.approx(60 + 20 + 2 * math.hypot(30, 10))
    assert "North vehicle 1" in nnopt.solve(read(stops, capacity=4)).labeled


def test_an_order_at_a_vehicles_base_is_still_delivered():
    problem = read(capacity=9, end="C")
    assert problem.loads.preload.sum() == 9
    assert nnopt.solve(problem).labeled == {"vehicle 1": ["A", "B", "C"]}


@pytest.mark.parametrize(
    "vans",
    [
        "vehicle_id,vehicle_type,capacity,x,y|11,Truck,7,0,0|12,Van,2,0,0",
        "Fleet of 4 Jan||Plate,Payload,Phone|W-1,7,0664 1234567|W-2,2,0664 7654321",
        "Van,Max load,Available|Al,7,yes|Bo,9,no|Cy,2,Yes",
        "id,name,kg,start_x,start_y|1,Al,7,0,0|2,Bo,2,0,0",
    ],
)
@pytest.mark.parametrize("stops", [STOPS, ORDERS])
def test_vehicles_under_the_headings_that_people_use(vans, stops):
    options = {"depot": "0,0"} if stops is ORDERS and ",0,0" not in vans else {}
    problem = read(stops, vehicles=vans, **options)
    assert problem.fleet.capacity.ravel().tolist() == [7, 2]
    assert (len(problem.stops), nnopt.solve(problem).objective) == (3, 120 + 80)


@pytest.mark.parametrize(
    "vans",
    [
        "Van,Starts,Finishes|Al,8:00,16:30",
        "Van,Available|Al,8:00-16:30",
        "Van,From,To|Al,8 am,16:30",
    ],
)
def test_a_vehicles_hours(vans):
    fleet = read(vehicles=vans, speed=60).fleet
    assert (fleet.earliest[0], fleet.latest[0]) == (480, 990)


@pytest.mark.parametrize(
    ("cells", "offers"),
    [
        ("Quantity|2|1", "--vehicle-columns Quantity=count"),
        ("Available|2|3", "--vehicle-columns Available=count"),
        ("Max km|17|17", r"\(ranges\).*--vehicle-columns 'Max km=none'"),
        ("Lunch,Skills|12:00-12:30,gas|,", "Lunch=none,Skills=none"),
        ("Age|3|7", "Age=none"),
        ("Count|unlimited|", "Count=none"),
        ("No.|3|1", "No.=count"),
        ("Standort|Depot|Depot", "Standort=start"),
        ("Home postcode|8010|8020", "'Home postcode=none'"),
        ("Round trip|no|no", "'Round trip=none'"),
        ("kg|3500|3500", "for 'Capacity'.*for 'kg'"),
        ("Dienstbeginn|7:00|9:00", "Dienstbeginn=shift_start"),
        ("Heute|ja|nein", "Heute=available"),
        ("Speed|30|15", "alike for all"),
        ("Capacity (m3)|3|4", r"'Capacity \(m3\)' limits"),
        ("Payload|5|5", "several.*may limit 'kg'"),
        ("Cost per hour|40|40", "'Cost per hour=none'"),
    ],
)
def test_a_vehicles_column_that_is_not_used_is_asked_about(cells, offers):
    vans = beside(cells, "Van,Capacity|Al,9|Bo,9")
    speed = {} if "Speed" in cells else {"speed": 60}
    assert isinstance(asked(STOPS, offers, vehicles=vans, **speed), nnopt.Routing)


def test_money_is_not_added_to_kilometres():
    vans = "Van,Capacity,Fixed cost (EUR)|Al,9,80|Bo,5,10|Cy,5,10"
    assert nnopt.solve(asked(STOPS, "--cost-rate 0.5/km", vehicles=vans)).objective == 180 + 40
    assert cost(vehicles=vans, cost_rate="4/km") == 140 + 20
    assert cost(vehicles="Van,Cost,Cost per km|Al,€80,2") == 140 + 40
    assert "--cost-rate" in refusal(vehicles="Van,Cost|Al,$80")
    by_time = {"matrix": TIMES, "matrix_unit": "min", "vehicles": "Van,Cost (EUR)|Al,10"}
    assert "--cost-rate 0.5/h" in refusal("name|P|Q|R".replace("name", "Stop"), **by_time)
    assert cost("Stop|P|Q|R", **by_time, cost_rate="30/h") == 15 + 20


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows.split("|"):
            sheet.append(row.split(","))
    book.save("day.xlsx")
    return book


def test_other_sheets_are_no_vehicles_or_depots():
    others = {"Drivers": "Driver,Phone|Al,06641234567", "Tanks": "Site,Capacity|N,1000"}
    workbook(Stops=STOPS, Lager="Artikel,Bestand|Bier,4", **others)
    assert isinstance(nnopt.read("day.xlsx", sheet="Stops"), nnopt.TSP)
    assert nnopt.read("day.xlsx", sheet="Stops", capacity=5).fleet.capacity.tolist() == [[5]]
    workbook(Stops=STOPS, Vehicles="Van,Capacity|Al,7", **others)
    assert nnopt.read("day.xlsx", sheet="Stops").fleet.capacity.tolist() == [[7]]
    with pytest.raises(InputError, match="'Vehicles' have capacities"):
        nnopt.read("day.xlsx", sheet="Stops", vehicles=2)


def test_a_workbook_with_sheets_of_vehicles_and_depots_needs_no_option():
    book = workbook(Depots="name,x,y|Store,0,0", Today=ORDERS, Vans="name,payload|Al,7|Bo,2")
    assert nnopt.solve(nnopt.read("day.xlsx")).objective == 200
    assert nnopt.solve(nnopt.read("day.xlsx", vehicles=1, capacity=9)).objective == 140
    assert isinstance(nnopt.read("day.xlsx", vehicles="none", sheet="Today"), nnopt.TSP)
    book["Vans"].sheet_state = "hidden"
    book.save("day.xlsx")
    assert nnopt.solve(nnopt.read("day.xlsx", capacity=9)).objective == 140


def test_a_service_time_in_merged_cells_is_not_counted_for_each():
    book = workbook(Stops=beside("Service||30||"))
    book["Stops"].merge_cells("E3:E5")
    book.save("day.xlsx")
    with pytest.raises(InputError, match="merged cells"):
        nnopt.read("day.xlsx", speed=60)
