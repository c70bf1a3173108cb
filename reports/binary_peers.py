"""dwave-samplers and simulated-bifurcation, each made to fill a given time.

Neither has a time limit, so a short trial, which is not counted, finds how much work fits. Each
function here makes that trial, and returns a solver for the benchmark runner.
"""

import time

import numpy as np
from scipy import sparse


def filling(seconds, work, trial):
    """A solver that calls `work(amount, seed)` with the amount that takes about `seconds`."""

    def timed(amount):
        started = time.perf_counter()
        work(amount, 0)
        return time.perf_counter() - started

    fixed = min(timed(1), timed(1))
    while (spent := timed(trial) - fixed) < (seconds - fixed) / 12:
        trial *= 2
    amount = max(1, int(trial * (seconds - fixed) / spent))
    return lambda problem, time_limit, seed: work(amount, seed)


def best_read(samples):
    read = samples.record.sample[samples.record.energy.argmin()]
    return (read[np.argsort(samples.variables)] > 0).astype(int)


def dwave_cut(weights, seconds):
    """Tuned for max-cut: temperatures from the weights' scale, and more reads on small graphs."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    size = weights.shape[0]
    reads = 16 if size <= 1000 else 4 if size <= 3000 else 1

    def work(sweeps, seed):
        edges = sparse.triu(weights, format="coo").astype(float)
        model = dimod.BQM.from_numpy_vectors(np.zeros(size), (*edges.coords, edges.data), 0, "SPIN")
        scale = np.sqrt(2 * (edges.data**2).sum() / size)
        options = {"beta_range": (1 / scale, 12 / scale), "num_reads": reads, "seed": seed}
        return best_read(SimulatedAnnealingSampler().sample(model, num_sweeps=sweeps, **options))

    return filling(seconds, work, 200)


def dwave_qubo(q, seconds, sweeps):
    """The best of as many reads as fit, with the sampler's own range of temperatures."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    def work(reads, seed):
        model, sampler = dimod.BQM(q.astype(float), "BINARY"), SimulatedAnnealingSampler()
        return best_read(sampler.sample(model, num_reads=reads, num_sweeps=sweeps, seed=seed))

    return filling(seconds, work, 3)


def bifurcation_cut(weights, seconds):
    """Tuned: ballistic, 16 agents, and a pressure that rises over the whole run."""
    import torch
    from simulated_bifurcation import set_env
    from simulated_bifurcation.core import Ising

    torch.set_num_threads(1)

    def work(steps, seed):
        torch.manual_seed(seed)
        set_env(time_step=0.5, pressure_slope=2 / steps)
        couplings = torch.tensor(-weights, dtype=torch.float32)
        spins = Ising(couplings, dtype=torch.float32).minimize(
            agents=16, max_steps=steps, mode="ballistic", early_stopping=False, verbose=False
        )
        return (spins[:, (spins * (couplings @ spins)).sum(0).argmax()] > 0).numpy().astype(int)

    return filling(seconds, work, 60)
