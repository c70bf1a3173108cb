"""The search's knobs."""

from types import SimpleNamespace

K = SimpleNamespace(
    tried=16,
    short_route=16,
    split_share=0.5,
    most_spared=10,
    relink_share=0.2,
    relink_room=0.3,
    timed_reverse=0,
    overload=0.0,
    w_random=4,
    w_demand=4,
    w_far=2,
    w_close=1,
    w_width=2,
    w_ready=1,
    w_due=1,
    blink=0.01,
    removed=10,
    string=10,
    repeat=0.1,
    hot=0.5,
    cold=0.015,
    hot_power=0.35,
    hot_full=2000,
    neighbours=40,
    wait=0.2,
    late=1.0,
    load_weight=1.0,
    feasible=0.3,
)
