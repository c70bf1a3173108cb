"""The map page's list, as a browser lays it out."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import nnopt

NAMES = ["Depot", "Bakery Hofer-Strohmayer, Main Square branch", "St. Mary's School", "Left out"]
LOADS = ["Weight (kg)", "Volume (m3)", "Chilled pallets", "Roll containers"]
MEASURE = """<script>
const names = [...document.querySelectorAll("td:nth-child(2)")];
const cells = [...document.querySelectorAll("td, th")];
const spills = cells.some(cell => cell.scrollWidth > cell.clientWidth + 1);
document.title = JSON.stringify([Math.min(...names.map(cell => cell.offsetWidth)), spills]);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("loads", [2, 4])
def test_names_keep_their_room_beside_several_loads(tmp_path, loads):
    problem = nnopt.Routing.from_points(
        dict(zip(NAMES, 47 + np.eye(4, 2), strict=True)),
        "haversine",
        demands=np.outer([0, 1, 1, 1], [1234.25] * loads),
        time_windows=[(480, 2000)] * 4,
    )
    problem.load_names = LOADS[:loads]
    nnopt.write_solution(problem, [[1, 2]], path := tmp_path / "plan.html")
    offline = re.sub(r'(src|href)="https?:[^"]*"', "", path.read_text("utf-8"))
    path.write_text(offline + MEASURE, "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom window-size=1200,800"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    words = [f"--{flag}" for flag in [*flags.split(), f"user-data-dir={tmp_path / 'profile'}"]]
    shown = subprocess.run(
        ["chromium", *words, path.as_uri()], capture_output=True, text=True, timeout=60
    )
    width, spills = json.loads(re.search("<title>(.*)</title>", shown.stdout)[1])
    assert (width > 250, spills) == (True, False)
