"""The activations of a position net as they settle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.jobs.result import Progress
from nnopt.plotting.style import new_panels, panels, set_title
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.problem import TSP

_KEEP_FRAME_ABOVE = 1.15  # times the sharpness of the frame before, so that frames differ visibly
_NEW_ANNEAL_BELOW = 0.6  # times the last sharpness: such a fall means that the net was reset


class ActivationRecorder:
    """A callback for `solve` that keeps the first anneal of `hopfield-tank`, in `frames`.

    A frame has a row for each city or facility, and a column for each step or location.
    """

    def __init__(self) -> None:
        self.frames: list[NDArray[np.float32]] = []
        self._sharpness: list[float] = []
        self._ended = False

    def __call__(self, progress: Progress) -> None:
        state, known = progress.state, self._sharpness
        if self._ended or progress.stage != "hopfield-tank" or state is None or state.ndim != 2:
            return
        sharpness = _sharpness(state)
        self._ended = bool(known) and sharpness < _NEW_ANNEAL_BELOW * known[-1]
        if self._ended:
            return
        if len(known) > 1 and known[-1] < _KEEP_FRAME_ABOVE * known[-2]:
            del self.frames[-1], known[-1]
        self.frames.append(state.copy())
        known.append(sharpness)

    def stills(self, count: int) -> list[NDArray[np.float32]]:
        """Return up to `count` frames, spread from nearly even activations to the last frame."""
        levels = np.log(self._sharpness)
        wanted = np.linspace(levels[-1], levels[0], count + 1)[1:-1]
        nearest = abs(levels - wanted[:, None]).argmin(axis=1)
        return [self.frames[index] for index in np.union1d(nearest, [len(levels) - 1])]

    def pictures(self, problem: Any, most: int) -> int:
        """Return how many pictures `draw` has, up to `most`."""
        return len(self.stills(most)) if self.frames else 0

    def draw(self, problem: Any, ax: Any) -> None:
        """Draw one picture on each of these axes."""
        plot_activations(problem, self, ax)


def _sharpness(activations: NDArray[np.float32]) -> float:
    """The mean of each row's peak: 1/n for even activations, and 1 for a permutation."""
    return float(activations.max(axis=1).mean())


def plot_activations(
    problem: Any, recorder: ActivationRecorder, ax: Any = None, count: int = 4
) -> Any:
    """Draw the activations at several moments of an anneal, side by side.

    Rows are sorted by where they end up, so a net that settles ends as the diagonal.

    Args:
        problem: the tour or assignment problem that was solved.
        recorder: the callback of that solve.
        ax: axes, one for each picture; by default those of a new figure.
        count: the number of pictures, if no axes are given.

    Returns:
        The figure.

    Raises:
        InputError: if the recorder is empty.
    """
    if not recorder.frames:
        raise InputError('nothing was recorded: pass the recorder to a solve with "hopfield-tank"')
    item, place = (
        ("city", "step") if isinstance(as_problem(problem), TSP) else ("facility", "location")
    )
    stills = recorder.stills(len(panels(ax)) or count)
    row = panels(ax) or new_panels(len(stills))
    order = np.argsort(stills[-1].argmax(axis=1), kind="stable")
    for index, (axes, frame) in enumerate(zip(row, stills, strict=False), 1):
        axes.imshow(frame[order], cmap="Oranges", vmin=0, vmax=np.median(frame.max(axis=1)))
        axes.set(xlabel=place, ylabel=item if index == 1 else "", xticks=[], yticks=[])
        set_title(axes, f"peaks of {_sharpness(frame):.2f}")
    for axes in row[len(stills) :]:
        axes.set_axis_off()
    return row[0].figure
