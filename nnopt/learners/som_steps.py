"""Kohonen's rule one sample at a time, in full precision, so that it can be checked by hand."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnopt.learners.checks import Floats, check_trace_size
from nnopt.learners.grid import Grid
from nnopt.runtime.arrays import Integers


@dataclass(frozen=True)
class MapTrace:
    """The rule's steps, with a row for each sample in turn.

    Attributes:
        rates, sigmas: the step's learning rate and neighbourhood width.
        distances: from the sample to each unit, before the step.
        winners: the nearest unit; of several, the first.
        neighborhoods: each unit's `h = exp(-d^2 / (2 sigma^2))`, d grid steps from the winner.
        weights: all units' pattern vectors after the step `w += rate * h * (x - w)`.
    """

    rates: Floats
    sigmas: Floats
    distances: Floats
    winners: Integers
    neighborhoods: Floats
    weights: Floats


def steps(
    grid: Grid, weights: Floats, points: Floats, rates: Floats, sigmas: Floats
) -> Iterator[tuple[Floats, int, Floats]]:
    """Move `weights` in place for each point, and yield the distances, winner and neighbourhood."""
    for point, rate, sigma in zip(points, rates, sigmas, strict=True):
        gaps = point - weights
        distances = np.sqrt(np.einsum("uf,uf->u", gaps, gaps))
        winner = int(distances.argmin())
        across, along = grid.falloff(sigma)
        neighborhood = (
            across[abs(grid.row - grid.row[winner])]
            * along[abs(grid.half_steps - grid.half_steps[winner])]
        )
        weights += rate * neighborhood[:, None] * gaps
        yield distances, winner, neighborhood


def trace_steps(
    grid: Grid, weights: Floats, points: Floats, rates: Floats, sigmas: Floats
) -> MapTrace:
    """Return all that `steps` computes. `weights` stays as it is."""
    check_trace_size(len(points) * weights.size)
    moved = weights.astype(np.float64)
    rows = [(*step, moved.copy()) for step in steps(grid, moved, points, rates, sigmas)]
    return MapTrace(rates, sigmas, *map(np.array, zip(*rows, strict=True)))
