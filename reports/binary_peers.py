"""dwave-samplers and simulated-bifurcation, each made to fill a given time.

Neither has a time limit, so a short trial, which is not counted, finds how much work fits.
"""

import time

import numpy as np
from scipy import sparse


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def filling(seconds, work, trial):
    """`work(amount)` for the amount that takes about `seconds`, and the time that it took."""
    fixed = timed(work, 1)[1]
    while (spent := timed(work, trial)[1] - fixed) < (seconds - fixed) / 25:
        trial *= 3
    return timed(work, max(1, int(trial * (seconds - fixed) / spent)))


def cut(weights, sides):
    sides = (np.asarray(sides) > 0).astype(float)
    return float(sides @ (weights @ (1 - sides)))


def best_read(samples):
    return samples.record.sample[samples.record.energy.argmin()][np.argsort(samples.variables)]


def dwave_cut(weights, seconds, seed):
    """Tuned for max-cut: temperatures from the weights' scale, and more reads on small graphs."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    size = weights.shape[0]
    reads = 16 if size <= 1000 else 4 if size <= 3000 else 1

    def work(sweeps):
        edges = sparse.triu(weights, format="coo").astype(float)
        model = dimod.BQM.from_numpy_vectors(np.zeros(size), (*edges.coords, edges.data), 0, "SPIN")
        scale = np.sqrt(2 * (edges.data**2).sum() / size)
        return SimulatedAnnealingSampler().sample(
            model, beta_range=(1 / scale, 12 / scale), num_reads=reads, num_sweeps=sweeps, seed=seed
        )

    samples, spent = filling(seconds, work, 30)
    return cut(weights, best_read(samples)), spent


def dwave_qubo(q, seconds, seed, sweeps):
    """The best of as many reads as fit, with the sampler's own range of temperatures."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    def work(reads):
        model = dimod.BQM(q.astype(float), "BINARY")
        sampler = SimulatedAnnealingSampler()
        return sampler.sample(model, num_reads=reads, num_sweeps=sweeps, seed=seed)

    samples, spent = filling(seconds, work, 3)
    return best_read(samples), spent


def bifurcation_cut(weights, seconds, seed):
    """Tuned: ballistic, 16 agents, and a pressure that rises over the whole run."""
    import torch
    from simulated_bifurcation import set_env
    from simulated_bifurcation.core import Ising

    torch.set_num_threads(1)

    def work(steps):
        torch.manual_seed(seed)
        set_env(time_step=0.5, pressure_slope=2 / steps)
        model = Ising(torch.tensor(-weights, dtype=torch.float32), dtype=torch.float32)
        return model.minimize(
            agents=16, max_steps=steps, mode="ballistic", early_stopping=False, verbose=False
        )

    work(1)
    spins, spent = filling(seconds, work, 60)
    return max(cut(weights, agent) for agent in spins.numpy().T), spent
