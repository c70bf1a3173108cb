import dataclasses
import functools
import gzip
import hashlib
import http.server
import threading

import numpy as np
import pytest

from nnopt import InputError, evaluate
from nnopt.formats import catalogue
from nnopt.formats.reading import read

CONTENT = (catalogue.FOLDER / "uniform50.tsp").read_bytes()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A catalogue whose only instance, remote50, lies on a server of this test's own."""
    folder = tmp_path / "served"
    folder.mkdir()
    (folder / "remote50.tsp").write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        entry = dataclasses.replace(
            catalogue.entry_named("uniform50"),
            name="remote50",
            file="tsplib/remote50.tsp",
            sha256=hashlib.sha256(CONTENT).hexdigest(),
            url=f"http://127.0.0.1:{httpd.server_port}/remote50.tsp",
        )
        monkeypatch.setattr(catalogue, "entries", lambda: (entry,))
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NNOPT_DATA", raising=False)
        yield folder / "remote50.tsp"
        httpd.shutdown()


def test_a_download_is_kept(server):
    assert catalogue.instance("remote50").size == 50
    server.unlink()
    assert catalogue.instance("Remote50").size == 50


def test_a_download_with_the_wrong_checksum_is_not_kept(server, tmp_path):
    server.write_bytes(CONTENT + b" ")
    with pytest.raises(InputError, match="wrong checksum"):
        catalogue.instance("remote50")
    assert not list((tmp_path / "cache" / "tsplib").iterdir())


def test_without_a_download_the_message_says_which_file_to_put_where(server, tmp_path):
    server.unlink()
    with pytest.raises(InputError, match=r"save http\S+ as \S+remote50.tsp, or .* NNOPT_DATA"):
        catalogue.instance("remote50")
    (tmp_path / "cache" / "tsplib" / "remote50.tsp").write_bytes(CONTENT)
    assert catalogue.instance("remote50").size == 50


def test_the_data_folder_is_searched_first_and_checked(server, tmp_path, monkeypatch):
    server.unlink()
    path = tmp_path / "data" / "any" / "depth" / "remote50.tsp.gz"
    path.parent.mkdir(parents=True)
    monkeypatch.setenv("NNOPT_DATA", str(tmp_path / "data"))
    path.write_bytes(gzip.compress(CONTENT.replace(b"\n", b"\r\n")))
    assert catalogue.instance("remote50").size == 50
    path.write_bytes(gzip.compress(CONTENT.replace(b"EUC_2D", b"MAN_2D")))
    with pytest.raises(InputError, match="differ from the catalogue's"):
        catalogue.instance("remote50")


def test_an_unknown_name_gets_a_suggestion(server):
    with pytest.raises(InputError, match="did you mean the instance remote50"):
        catalogue.instance("remote5")


def test_the_bundled_instances_are_known_by_their_content():
    bundled = [entry for entry in catalogue.entries() if not entry.url]
    for entry in bundled:
        assert catalogue.entry_of(catalogue.instance(entry.name)) == entry


def test_an_optimum_belongs_to_the_data(tmp_path):
    def gap(problem):
        return evaluate(problem, range(50)).gap_percent

    problem = catalogue.instance("uniform50")
    length = evaluate(problem, range(50)).objective
    assert gap(problem) == pytest.approx(100 * (length / 6156 - 1))
    assert gap(problem.with_ends(start=7)) == gap(problem)
    assert gap(problem.reordered(np.arange(50)[::-1])) == gap(problem)
    assert gap(problem.with_ends(closed=False)) is None
    assert evaluate(problem, range(49)).gap_percent is None
    for old, new in [
        (b"\n1 ", b"\n1 1"),
        (b"EUC_2D", b"CEIL_2D"),
        (b"EOF", b"FIXED_EDGES_SECTION\n1 2\n-1"),
    ]:
        (tmp_path / "uniform50.tsp").write_bytes(CONTENT.replace(old, new))
        assert gap(read(tmp_path / "uniform50.tsp")) is None


def test_the_grids_optimum_is_reached_by_a_comb():
    problem = catalogue.instance("grid1024")
    x, y = (problem.points // 100).astype(int).T
    comb = np.lexsort((np.where((x % 2 == 1) & (y > 0), -y, y), np.where(y == 0, 99 - x, x)))
    assert evaluate(problem, comb).gap_percent == 0
