"""What a column of stops or of vehicles may hold. Questions, the template and the manual follow it.

A `Role` only recognises a column, and many rules that plans cannot keep have one already. To keep
one, give it `sure`, and read its cells in `formats.fleets.table.fleet_problem` or, for vehicles, in
`tables.vehicles.read_vehicles`. A column that is sure but not read would be silently ignored.
"""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Any


class Unit(Enum):
    """What the cells of a column are, in the words of the docs."""

    LOAD = "a load"
    TIME = "a time"
    WINDOW = "a window"
    DURATION = "a duration"
    COST = "a cost"
    NUMBER = "a number"
    PLACE = "a place"
    KIND = "a kind"
    YES_OR_NO = "yes or no"
    DATE = "a date"
    TEXT = "text"


TIMES = (Unit.TIME, Unit.WINDOW, Unit.DURATION)


@dataclass(frozen=True)
class Role:
    """One thing that a column may hold. Patterns match a heading's words, joined by spaces.

    Attributes:
        name: Its name in the code, and for vehicles, in the option `vehicle_columns`.
        holds: What questions call its cells.
        unit: What its cells are.
        headings: Some that people use, for the docs. The template takes the first.
        meaning: Its line in the docs and the template; for a rule that is not kept, what to do.
        sure: A whole heading under which the column is used. A rule without one cannot be kept.
        hint: Words of a heading, for which a column that is not used is asked about, and a
            kept role is offered.
        option: For stops, the option that names the column. For vehicles, the one that it sets.
        blank: What an empty cell means.
        example: Its cells in the template, which has every kept role.
        several: Whether there is a column for each dimension of the load.
        changes_tours: Whether the best tour of one vehicle without a capacity depends on it.
        only_if_varied: Whether it is no rule where every row says the same.
    """

    name: str
    holds: str
    unit: Unit
    headings: str
    meaning: str = ""
    sure: str = ""
    hint: str = ""
    option: str = ""
    blank: str = ""
    example: tuple[Any, ...] = ()
    several: bool = False
    changes_tours: bool = False
    only_if_varied: bool = False

    @property
    def is_kept(self) -> bool:
        """Whether plans can keep to it. Other rules are only asked about."""
        return bool(self.sure)


COUNTED_LOADS = "parcels?|packages?|pallets?|boxes|cases|crates|cartons|passengers|pakete|paletten"
_LOADS = (
    f"demands?|loads?|quantity|qty|weight|volume|items|units|pieces|{COUNTED_LOADS}|"
    "kg|lbs?|tons|tonnes|m3|m³|cbm|litres|liters|menge|bedarf|gewicht|volumen|demand[ae]s?|poids|peso"
)
_AMOUNT = rf"({_LOADS})( (in )?({_LOADS}|count|\d+)){{0,2}}"
_COUNT = r"((no|num|number|total|order|delivery)( of)? )?"
_OF_WINDOW = r"((time ?)?window|tw|time|slot|delivery|deliver|arrive|arrival|available|service)"
_EARLY = "earliest|early|ready|opens?|opening|start|begin|from|after|not before|von|ab|frühestens"
_LATE = "latest|late|due|deadline|closes?|closing|end|to|until|before|not after|by|bis|spätestens"
_AT = r"( (time|at|arrival|delivery|start|date))*"
_STAY = "service|stop|visit|dwell|unload|unloading|handling"
_TIME = (
    r"times?|eta|\w*zeit|termin|heures?|horaire|créneau|horas?|horario|tiempo|cita|ora|orario|"
    r"\w*tijd|\w*时间|время"
)
_SKILLS = (
    r"skills?|qualifications?|certifi\w+|requires?|required|requirements?|needs?|equipment|"
    r"features|capabilit\w+|refrigerat\w+|chilled|frozen|temperature|lift|hazmat|adr|"
    "access(?! code)"
)
_DAY = r"^((delivery|service|visit|planned) )?(date|day|weekday)$|(liefer)?datum|liefertag"
_VEHICLE = "vehicle|van|truck|driver|technician|courier|fahrer|fahrzeug"
_START = "start|starting|initial|from|depot|base|home|origin"
_END = "end|ending|final|finish|to|destination"
_OF_PLACE = "( (at|depot|location|position|place|point|node|stop|name|id|base|coordinates))*"
_IN_MONEY = "( (eur|euros?|usd|gbp|chf))?"
_LATITUDE, _LONGITUDE = "(lat|latitude|y)", "(lon|lng|long|longitude|x)"

STOP_ROLES = (
    Role(
        "demand",
        "demands",
        Unit.LOAD,
        "Weight (kg), demand, load, quantity, volume, parcels, pallets",
        meaning="what is delivered",
        sure=rf"{_COUNT}{_AMOUNT}|demand .*",
        hint=f"{_LOADS}|wt|wgt|vol|cube|bags|^(orders|delivery|deliveries)$",
        option="demand_columns",
        blank="0",
        example=("", 120, 80, 150, 60, 90, 40, 40, 70),
        several=True,
    ),
    Role(
        "returns",
        "returns",
        Unit.LOAD,
        "Returns (kg), empties, pickup quantity",
        meaning="what is taken back",
        sure=rf"(returns?|returned|empties|backhauls?|retouren?|leergut)( (in )?{_AMOUNT})?|"
        rf"(pick ?up|collect|collection) (amount|{_AMOUNT})|{_AMOUNT} (returned|collected)",
        hint="returns?|returned|retours?|empties|backhauls?|pick ?ups?|collect(ion|ed)?s?",
        option="return_columns",
        blank="0",
        example=("", 20, "", 35),
        several=True,
    ),
    Role(
        "kind",
        "kinds of stop",
        Unit.KIND,
        "Type, kind, action",
        meaning="depot, delivery, or a pickup whose demand is taken back",
        sure=r"((stop|job|order|task|service|location|node|visit) )?"
        r"(type?|kind|role|category|action|activity|operation|direction|art)|job|task",
        option="kind_column",
        blank="a delivery",
        example=("depot", *["delivery"] * 4, "pickup", "pickup", "delivery", "delivery"),
        changes_tours=True,
    ),
    Role(
        "is_depot",
        "depots",
        Unit.YES_OR_NO,
        "Is depot",
        meaning="whether the row is a depot",
        sure="is (depot|warehouse)|depot flag",
        hint="^depot$",
        option="depot_column",
        blank="no",
        example=("yes",),
    ),
    Role(
        "earliest",
        "earliest times",
        Unit.TIME,
        "Earliest, ready time, opens, from, window start, deliver after",
        meaning="when service may begin",
        sure=rf"({_OF_WINDOW} )*({_EARLY}){_AT}|(open|ready|opening) from",
        hint="earliest|ready|opens?|opening|start|after|release",
        option="earliest_column",
        blank="no limit",
        example=("07:30", "08:00", "", "10:00", "", "13:00"),
        changes_tours=True,
    ),
    Role(
        "latest",
        "latest times",
        Unit.TIME,
        "Latest, due, deadline, closes, to, window end, deliver by",
        meaning="by when service must begin",
        sure=rf"({_OF_WINDOW} )*({_LATE}){_AT}|(open|opening|due) (to|until|by)",
        hint=f"latest|due|deadline|closes?|closing|end|until|before|cutoff|{_TIME}",
        option="latest_column",
        blank="no limit",
        example=("18:00", "09:30", "12:00", "12:00", "", "16:00"),
        changes_tours=True,
    ),
    Role(
        "window",
        "time windows",
        Unit.WINDOW,
        "Window, time window, slot, opening hours",
        meaning="the earliest and the latest time",
        sure=r"((delivery|time|arrival|service) ?)*(windows?|slot)|tw|zeitfenster|öffnungszeiten|"
        r"((opening|open|business|delivery) )?hours|((opening|delivery|arrival) )?times?",
        hint=f"windows?|slot|hours|appointment|shift|{_TIME}",
        option="window_column",
        blank="no limit",
        example=(*[""] * 8, "09:00-11:00"),
        changes_tours=True,
    ),
    Role(
        "service",
        "service times",
        Unit.DURATION,
        "Service (min), service time, duration, unloading time",
        meaning="how long the stop takes",
        sure=rf"({_STAY}) ?(time|duration)|service|dwell|unload(ing)?|duration|"
        r"time (on site|at stop)|dauer|servicezeit|standzeit",
        hint="service|duration|stay|dwell|unload(ing)?|loading|handling|wait(ing)?|set ?up|"
        "durée|duración|durata|"
        f"minutes|mins?|hrs|hours|{_TIME}",
        option="service_column",
        blank="0",
        example=(15, 10, 10, 20, 5, 10, 5, 5, 10),
    ),
    Role(
        "prize",
        "prizes",
        Unit.COST,
        "Prize, reward",
        meaning="what leaving the stop out costs",
        sure="prizes?|rewards?",
        hint="prizes?|rewards?|penalty",
        option="prize_column",
        blank="a required stop",
        example=(*[""] * 4, 25),
        changes_tours=True,
    ),
    Role(
        "pickup",
        "loading stops",
        Unit.PLACE,
        "Pickup at, pickup from",
        meaning="the stop that loads this one's demand",
        sure=r"(pick ?up|picked up|collect)( (from|at|stop|id|name))+|picked up",
        hint="pick ?up|predecessor|precedes|preceded|follows|depends|related|linked|partner|"
        "^(after|before)$",
        option="pickup_column",
        blank="the depot",
        example=(*[""] * 7, "Printer"),
        changes_tours=True,
    ),
    Role(
        "pair",
        "pairs",
        Unit.TEXT,
        "Pair, pair id",
        meaning="what a pickup and its deliveries share, beside a column of kinds",
        sure="pair( (id|no|number))?",
        hint="pair|paired",
        option="pair_column",
        blank="no pair",
        changes_tours=True,
    ),
    Role(
        "trip",
        "trips from one place to another",
        Unit.PLACE,
        "origin",
        meaning="give each end a row, and pair them by 'pickup at'",
        changes_tours=True,
    ),
    Role(
        "day",
        "several days",
        Unit.DATE,
        "date, weekday",
        meaning="plan each day alone, or write the dates with the times",
        hint=_DAY,
        only_if_varied=True,
        changes_tours=True,
    ),
    Role("skills", "skills", Unit.TEXT, "skills, requires", hint=_SKILLS),
    Role(
        "zone",
        "zones",
        Unit.TEXT,
        "zone, territory",
        hint="(?<!time )zones?|territory|sector",
        only_if_varied=True,
    ),
    Role(
        "driver",
        "who serves each stop",
        Unit.TEXT,
        "driver, assigned to, route, depot",
        hint=f"({_VEHICLE})s?(?! (notes?|instructions?|comments?))|assigned|crew|"
        "^(route|tour|round|depot|warehouse)( (id|no|number|name))?$",
        only_if_varied=True,
    ),
    Role(
        "priority",
        "priorities",
        Unit.TEXT,
        "priority, optional, sequence",
        hint=r"prio|priorit\w+|urgent|urgency|optional|mandatory|sequence|seq",
        only_if_varied=True,
    ),
    Role(
        "limit",
        "limits of a place",
        Unit.NUMBER,
        "capacity",
        hint="capacity|frequency|stock|^count$",
    ),
    Role(
        "unit",
        "units of load",
        Unit.TEXT,
        "unit, UoM",
        meaning="write each in its load's cell",
        hint="uo ?m|unit$|^unit of|einheit",
        only_if_varied=True,
    ),
    Role(
        "status",
        "orders that are not to be served",
        Unit.TEXT,
        "cancelled, active, skip",
        hint="cancell?ed|active|included?|excluded?|skip",
        only_if_varied=True,
    ),
)

VEHICLE_ROLES = (
    Role(
        "name",
        "names",
        Unit.TEXT,
        "Driver, vehicle, name, id",
        meaning="its name",
        sure=rf"({_VEHICLE})( (name|id))?|name|id",
        blank="refused",
        example=("Anna", "Ben", "Cem", "Hired van"),
    ),
    Role(
        "capacity",
        "capacities",
        Unit.LOAD,
        "Capacity (kg), payload, max load",
        meaning="what it holds; or head it as the demands are",
        sure=rf"(({_VEHICLE}|{_LOADS}|max|maximum|total|cargo|carrying) )*"
        rf"(capacity|cap|payload|kapazität|nutzlast)( (in )?({_AMOUNT}|t|l|\d))?|"
        rf"(max|maximum) {_AMOUNT}|{_AMOUNT} (max|limit)",
        hint=f"{_LOADS}|capacity|wt|vol|cube|size|seats",
        blank="`--capacity`",
        example=(300, 300, 200, 400),
        several=True,
    ),
    Role(
        "start",
        "starts",
        Unit.PLACE,
        "Start, depot, base, home",
        meaning="where it starts",
        sure=rf"({_START}){_OF_PLACE}",
        hint=f"{_START}|location|address|warehouse",
        blank="the depot",
        example=("Depot", "Ben's home", "Depot", "Depot"),
    ),
    Role(
        "end",
        "ends",
        Unit.PLACE,
        "End, end location",
        meaning="where it ends, or `open` for its last stop",
        sure=rf"({_END}){_OF_PLACE}",
        hint=f"{_END}|returns?|round ?trip",
        blank="its start",
        example=("", "", "", "open"),
    ),
    *(
        Role(
            f"{side}_{axis}",
            f"{axis}s of {side}s",
            Unit.NUMBER,
            f"Start {axis}, {short}" if side == "start" else f"End {axis}",
            meaning=f"the {axis} of its {side}, or the {plane}",
            sure=rf"(({words}) ){how_often}{pattern}|{pattern} ({words})",
            blank=f"what `{side}` says",
            example=("", degrees),
        )
        # Coordinates without a word for the side are those of the start.
        for side, words, how_often in (("start", _START, "*"), ("end", _END, "+"))
        for axis, short, plane, pattern, degrees in (
            ("latitude", "lat", "y", _LATITUDE, 48.1959),
            ("longitude", "lon", "x", _LONGITUDE, 16.3367),
        )
    ),
    Role(
        "shift",
        "shifts",
        Unit.WINDOW,
        "Shift, working hours",
        meaning="when it works",
        sure=r"shift|(working |work )?hours|(time )?window|available|availability",
        hint="shift|schicht|hours",
        blank="`--shift`",
        example=("07:30-16:00", "", "08:00-12:00", "08:00-17:00"),
    ),
    Role(
        "shift_start",
        "starts of shifts",
        Unit.TIME,
        "Shift start, start time, starts, available from",
        meaning="when it may leave",
        sure=r"(shift|work|available|tw) (start|from)|(start|departure) time|earliest( start)?|"
        r"starts?( at)?|begins?|from",
        hint="starts?|begins?|from|earliest|depart(s|ure)?|leaves?|in",
        blank="`--shift`",
        example=("", "09:00"),
    ),
    Role(
        "shift_end",
        "ends of shifts",
        Unit.TIME,
        "Shift end, end time, finishes, available until",
        meaning="by when it must have ended",
        sure=r"(shift|work|available|tw) (end|to|until)|(end|finish|return) time|"
        r"latest( (end|return))?|(ends?|finish(es)?)( at)?|to|until",
        hint="ends?|finish(es)?|until|latest|back|return|out",
        blank="`--shift`",
        example=("", "17:30"),
    ),
    Role(
        "max_duration",
        "longest durations",
        Unit.DURATION,
        "Max duration (h), max hours",
        meaning="the most time from leaving to ending",
        sure=r"(max|maximum|longest) ((route|shift|work|working) )?(duration|hours|time)( \w+)?|"
        "(max|maximum) shift",
        hint="duration|hours|length|time|minutes",
        blank="`--max-duration`",
        example=(8, 8),
    ),
    Role(
        "fixed_cost",
        "fixed costs",
        Unit.COST,
        "Fixed cost (EUR), cost",
        meaning="what using it costs",
        sure=rf"(fixed |daily |startup )?cost( per day)?{_IN_MONEY}",
        hint="cost|price|fee|rent|rate",
        blank="0",
        example=("", "", "", 60),
    ),
    Role(
        "cost_rate",
        "cost rates",
        Unit.NUMBER,
        "Cost per km, cost per hour",
        meaning="what its legs cost, alike for all",
        sure=rf"((cost|rate|price|eur|usd|gbp) )+(per )?(km|mile|mi|hour|h|min|minute){_IN_MONEY}",
        hint="per (km|mile|hour)",
        option="cost_rate",
        blank="that of the others",
        example=(0.6,) * 4,
    ),
    Role(
        "speed",
        "speeds",
        Unit.NUMBER,
        "Speed (km/h), speed",
        meaning="its speed, alike for all",
        sure=r"((avg|average) )?speed( (in )?(k\w+|m\w*)( \w+)*)?",
        hint="speed|velocity",
        option="speed",
        blank="that of the others",
        example=(25,) * 4,
    ),
    Role(
        "count",
        "numbers of vehicles",
        Unit.NUMBER,
        "Count, how many",
        meaning="how many there are",
        sure=r"count|how many|(num|number|no)( of)? (vehicles|vans|trucks)|anzahl",
        hint="quantity|qty|available|units|vehicles|^(number|no|nr)$",
        blank="1",
        example=("", "", "", 2),
    ),
    Role(
        "available",
        "who works today",
        Unit.YES_OR_NO,
        "Available, active, on duty",
        meaning="whether it works today",
        sure=r"(is )?(available|availability|active|working|on duty|in service|enabled)( today)?",
        hint="available|active|working|duty",
        blank="refused",
        example=("yes", "yes", "no", "yes"),
    ),
    Role(
        "range",
        "ranges",
        Unit.NUMBER,
        "range, max distance",
        hint="range|distance|km|miles|battery",
    ),
    Role(
        "stops",
        "limits on the number of stops",
        Unit.NUMBER,
        "max stops",
        hint="stops|tasks|jobs|orders|deliveries|trips",
    ),
    Role("breaks", "breaks", Unit.TEXT, "break, lunch", hint="breaks?|lunch|rest|pause"),
    Role("skills", "skills", Unit.TEXT, "skills, equipment", hint=_SKILLS + "|profile|mode"),
    Role("zone", "zones", Unit.TEXT, "zone, area", hint="zones?|territory|area|region|district"),
    Role("day", "several days", Unit.DATE, "date, weekday", hint=_DAY, only_if_varied=True),
    Role("absence", "absences", Unit.TEXT, "absent, status", hint="absent|sick|leave|off|status"),
)
COLUMN_OPTIONS = {role.option: role for role in STOP_ROLES if role.option}


def stop_role(name: str) -> Role:
    """The role of the stops that has this name."""
    return next(role for role in STOP_ROLES if role.name == name)


def is_named(role: Role, heading: str) -> bool:
    """Whether a heading, as its words, is one under which a column has this role."""
    return bool(role.sure and re.fullmatch(role.sure, heading))


def is_hinted(role: Role, heading: str) -> bool:
    """Whether a word of a heading points to this role."""
    return bool(role.hint and re.search(rf"\b({role.hint})\b", heading))
