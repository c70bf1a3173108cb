"""Training a self-organising map (Kohonen, 1982): online, or in batches of a whole epoch."""

import math
from typing import Any

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.learners.grid import Grid
from nnopt.learners.som import nearest_units, with_ones
from nnopt.runtime.arrays import Integers, Singles
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.lanes import aligned_zeros

_MIN_STAGES = 200  # the online rate and width are constant within a stage, and fall between them
_MAX_STAGE_WORK = 2**28  # weights visited in one call of the kernel, which keeps Ctrl-C prompt
_NEGLIGIBLE_PULL = 1e-3  # times the winner's pull: units that are pulled less are not moved
_LANES = 32  # units; loops over a multiple of this run wholly in vector registers
_PCA_SAMPLE = 2000  # points, which are enough to find two principal axes
_MEDIAN_SAMPLE = 500  # points, which are enough to find a centre
_FLOAT32_RESOLUTION = 1e-5  # the least squared gap that float32 ranks, over the squared norm


def principal_plane(grid: Grid, points: Floats) -> Floats:
    """Return weights that lay the grid flat along the points' first two principal axes."""
    sample = points[:: math.ceil(len(points) / _PCA_SAMPLE)].astype(np.float64)
    centre = sample.mean(axis=0)
    sample -= centre
    # Of the two Gram matrices, which share their eigenvalues, the smaller is quicker.
    wide = sample.shape[1] > len(sample)
    variances, vectors = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
    axes = sample.T @ vectors[:, -2:] if wide else vectors[:, -2:] * abs(variances[-2:]) ** 0.5
    axes = axes.T[::-1] / math.sqrt(len(sample))
    plane = grid.positions - grid.positions.mean(axis=0)
    extent = np.abs(plane).max(axis=0)
    plane = (plane / np.maximum(extent, 0.5))[:, np.argsort(-extent, kind="stable")]
    return centre + plane[:, : len(axes)] @ axes


def train_batch(
    grid: Grid, weights: Floats, points: Floats, epochs: int, sigmas: tuple[float, float]
) -> Floats:
    """Return the weights after batch training. `sigmas` are the first and last neighbourhood width.

    In each epoch, every unit becomes the mean of the points, weighted by its neighbourhood. The
    points are summed by winner first, so the neighbourhood is applied to units, not points.
    """
    centre, scale = _centre_and_scale(weights, points)
    weights = (weights - centre) / scale
    extended = with_ones((points - centre) / scale)
    single = extended.astype(np.float32)
    ones, starts = np.ones(len(points)), np.arange(len(points) + 1)
    for sigma in np.geomspace(sigmas[1], sigmas[0], epochs)[::-1]:
        winner = nearest_units(weights, single if _float32_suffices(weights) else extended)[0]
        membership = sparse.csc_array((ones, winner, starts), shape=(grid.size, len(points)))
        sums = grid.smooth(membership @ extended, sigma)
        np.divide(sums[:, :-1], sums[:, -1:], out=weights, where=sums[:, -1:] > 1e-200)
    return weights * scale + centre


def train_online(
    grid: Grid,
    weights: Floats,
    points: Floats,
    epochs: int,
    sigmas: tuple[float, float],
    rates: tuple[float, float],
    generator: np.random.Generator,
) -> Floats:
    """Return the weights after showing the points one by one, in random order.

    The neighbourhood's width and the learning rate fall geometrically, from the first of `sigmas`
    and `rates` to the second.
    """
    centre, scale = _centre_and_scale(weights, points)
    single = np.ascontiguousarray((points - centre) / scale, np.float32)
    lines = aligned_zeros(points.shape[1] + 1, math.ceil(grid.size / _LANES) * _LANES, np.float32)
    by_feature, scratch = lines[:-1], lines[-1]
    by_feature[:, : grid.size] = ((weights - centre) / scale).T
    steps, done = epochs * len(points), 0
    stage = max(1, min(steps // _MIN_STAGES, _MAX_STAGE_WORK // by_feature.size))
    for _ in range(epochs):
        order = generator.permutation(len(points))
        for start in range(0, len(order), stage):
            shown = single.take(order[start : start + stage], axis=0)
            progress = (done + len(shown) / 2) / steps
            across, along = grid.falloff(interpolate(sigmas, progress))
            across = across[across >= _NEGLIGIBLE_PULL] * interpolate(rates, progress)
            along[along < _NEGLIGIBLE_PULL] = 0
            _present(by_feature, shown, grid.half_steps, grid.columns, across, along, scratch)
            done += len(shown)
    return by_feature[:, : grid.size].T.astype(np.float64, order="C") * scale + centre


def interpolate(ends: tuple[float, float], progress: Any) -> Any:
    """The value a share `progress` of the way between the two ends, on a log scale."""
    return ends[0] * (ends[1] / ends[0]) ** progress


def _centre_and_scale(weights: Floats, points: Floats) -> tuple[Floats, float]:
    """An origin and a unit of length in which the points lose little precision as float32."""
    sample = points[:: math.ceil(len(points) / _MEDIAN_SAMPLE)]
    centre = np.median(sample, axis=0).astype(np.float64)
    reach = max(np.abs(points - centre).max(), np.abs(weights - centre).max())
    return centre, float(reach) or 1.0


def _float32_suffices(weights: Floats) -> bool:
    """Whether nine in ten successive units lie far enough apart for float32 to rank them."""
    gaps = (np.diff(weights, axis=0) ** 2).sum(axis=1)
    too_close = gaps < _FLOAT32_RESOLUTION * (weights[1:] ** 2).sum(axis=1)
    return bool(too_close.sum() <= len(gaps) / 10)


@kernel(fastmath={"contract"})
def _present(
    weights: Singles,
    points: Singles,
    half_steps: Integers,
    columns: int,
    across: Floats,
    along: Floats,
    scratch: Singles,
) -> None:
    """For each point x in turn, move every unit w by `h (x - w)`. `weights` has a row per feature.

    `h` is `across[rows from the winner] * along[half steps from the winner]`. Rows beyond the end
    of `across` stay as they are.
    """
    rows = len(half_steps) // columns
    for point in points:
        winner = _winner(weights, point, len(half_steps), scratch)
        winner_row = winner // columns
        first_row, end_row = (
            max(0, winner_row - len(across) + 1),
            min(rows, winner_row + len(across)),
        )
        start = first_row * columns // _LANES * _LANES
        stop = (end_row * columns + _LANES - 1) // _LANES * _LANES
        pull = scratch[start:stop]
        for i in range(len(pull)):
            pull[i] = 0
        for row in range(first_row, end_row):
            row_pull = across[abs(row - winner_row)]
            for unit in range(row * columns, (row + 1) * columns):
                scratch[unit] = row_pull * along[abs(half_steps[unit] - half_steps[winner])]
        for feature in range(len(point)):
            line, x = weights[feature, start:stop], point[feature]
            for i in range(len(pull)):
                line[i] += pull[i] * (x - line[i])


@inline
def _winner(weights: Singles, point: Singles, units: int, squares: Singles) -> int:
    """Return the nearest of the first `units` units. `squares` is scratch for the distances."""
    for i in range(len(squares)):
        squares[i] = 0
    grouped = len(point) // 4 * 4
    for first in range(0, grouped, 4):  # Four features share one load and store of the sum.
        a, b, c, d = point[first], point[first + 1], point[first + 2], point[first + 3]
        for i in range(len(squares)):
            da, db = a - weights[first, i], b - weights[first + 1, i]
            dc, dd = c - weights[first + 2, i], d - weights[first + 3, i]
            squares[i] = squares[i] + da * da + db * db + dc * dc + dd * dd
    for feature in range(grouped, len(point)):
        line, x = weights[feature], point[feature]
        for i in range(len(squares)):
            squares[i] += (x - line[i]) * (x - line[i])
    winner, least = 0, squares[0]
    for unit in range(units):
        if squares[unit] < least:
            winner, least = unit, squares[unit]
    return winner
