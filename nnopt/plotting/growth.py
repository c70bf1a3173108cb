"""The elastic ring as it grows: stills and an animation."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.jobs.result import Progress, Result
from nnopt.plotting.style import BLUE, ORANGE, new_figure, new_panels, panels, set_title
from nnopt.plotting.tour import CityMap, layout_of
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.data import Layout
from nnopt.problems.tour.problem import TSP

_MAX_FRAMES_PER_SIZE = 4  # so that a long run's recording stays small
_SAME_SIZE_WITHIN = 1.1  # times an earlier frame's neurons
_MAX_NEURONS = 50_000  # in a frame; a picture could not show more
_GROWTH_MS = 4000  # for all the ring's frames together
_TOUR_MS = 2500  # for the last frame


class Frame(NamedTuple):
    """One shape of the ring. `size` counts all its neurons; `neurons` may be a sample of them."""

    size: int
    neurons: NDArray[np.float64]

    @property
    def title(self) -> str:
        return f"ring of {self.size:,} neurons"


class RingRecorder:
    """A callback for `solve` that keeps the ring's shapes, in `frames`."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []

    def __call__(self, progress: Progress) -> None:
        if progress.stage != "ring" or progress.state is None:
            return
        size, recent = len(progress.state), self.frames[-_MAX_FRAMES_PER_SIZE:]
        if len(recent) == _MAX_FRAMES_PER_SIZE and size < _SAME_SIZE_WITHIN * recent[0].size:
            self.frames.pop()
        self.frames.append(Frame(size, progress.state[:: 1 + size // _MAX_NEURONS].copy()))

    def stills(self, count: int) -> list[Frame]:
        """Return the last shape at each of up to `count` sizes, spread evenly on a log scale."""
        latest = {frame.size: frame for frame in self.frames}
        if not latest:
            return []
        sizes = np.array(list(latest))
        wanted = np.geomspace(sizes.max(), sizes.min(), count)[::-1]
        nearest = abs(np.log(sizes / wanted[:, None])).argmin(axis=1)
        return [latest[size] for size in sizes[np.unique(nearest)]]

    def pictures(self, problem: Any, most: int) -> int:
        """Return how many pictures `draw` has for this problem, up to `most`."""
        return len(self.stills(most)) if ring_is_on_the_map(problem) else 0

    def draw(self, problem: Any, ax: Any) -> None:
        """Draw one picture on each of these axes."""
        plot_growth(problem, self, ax)


def ring_is_on_the_map(problem: Any) -> bool:
    """Whether the ring moves among the cities' own coordinates, and so can be drawn over them.

    For a distance matrix it moves among embedded points, even if the cities also have a map.
    """
    return isinstance(problem, TSP) and problem.points is not None


def _ring_layout(problem: Any) -> Layout:
    if not ring_is_on_the_map(problem):
        raise InputError("a picture of the ring needs distances from coordinates")
    return layout_of(problem)


def plot_growth(problem: Any, recorder: RingRecorder, ax: Any = None, count: int = 4) -> Any:
    """Draw the ring at several sizes, side by side.

    Args:
        problem: the tour problem that was solved.
        recorder: the callback of that solve.
        ax: axes, one for each picture; by default those of a new figure.
        count: the number of pictures, if no axes are given.

    Returns:
        The figure.

    Raises:
        InputError: if the problem's distances do not come from coordinates.
    """
    layout, stills = _ring_layout(as_problem(problem)), recorder.stills(len(panels(ax)) or count)
    row = panels(ax) or new_panels(max(len(stills), 1))
    rings = [frame.neurons for frame in stills]
    for axes in row:
        axes.set_axis_off()
    for axes, frame in zip(row, stills, strict=False):
        CityMap(axes, layout, rings).line(frame.neurons, True, ORANGE)
        set_title(axes, frame.title)
    return row[0].figure


@dataclass(frozen=True)
class Animation:
    """An animation that plays in a notebook. Write `gif` to a file to keep it."""

    gif: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}">'


def animate_growth(problem: Any, result: Result, recorder: RingRecorder) -> Animation:
    """Return an animation of the ring as it grows, which ends with the tour.

    Args:
        problem, result, recorder: the problem, the result and the callback of one solve.

    Raises:
        InputError: if the problem's distances do not come from coordinates.
    """
    title = f"length {result.objective:,.10g}"
    return Animation(growth_gif(problem, result, recorder, title))


def growth_gif(problem: Any, result: Result, recorder: RingRecorder, last_title: str) -> bytes:
    """Return a GIF of every recorded shape, and then of the tour under `last_title`."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    problem = as_problem(problem)
    layout, figure = _ring_layout(problem), new_figure(4.8, 5)
    canvas = FigureCanvasAgg(figure)
    chart = CityMap(figure.add_subplot(), layout, [frame.neurons for frame in recorder.frames])
    scenes = [(frame.neurons, True, ORANGE, frame.title) for frame in recorder.frames]
    scenes.append((layout.points[result.solution], problem.closed, BLUE, last_title))
    images = []
    for points, closed, color, title in scenes:
        lines = chart.line(points, closed, color)
        set_title(chart.axes, title)
        canvas.draw()
        figure.set_layout_engine("none")  # The map must not move when the title changes.
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        images.append(image.quantize(32, Image.Quantize.MAXCOVERAGE))
        for line in lines:
            line.remove()
    durations = [_GROWTH_MS // len(scenes)] * len(recorder.frames) + [_TOUR_MS]
    file = io.BytesIO()
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    return file.getvalue()
