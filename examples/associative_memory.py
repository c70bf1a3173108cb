"""Store three pictures in a Hopfield net, and recall one from a noisy copy."""

import numpy as np

import nnopt
from nnopt.plotting import plot_recall

y, x = np.mgrid[-10:11, -10:11]
ring, cross, stripes = abs(np.hypot(x, y) - 7) < 2.2, abs(abs(x) - abs(y)) < 3, x % 6 < 3
memory = nnopt.AssociativeMemory([ring, cross, stripes])

cue = ring ^ (np.random.default_rng(0).random(ring.shape) < 0.25)
recalled = memory.recall(cue, seed=0)
print(f"wrong pixels: {(cue != ring).sum()} in the cue, {(recalled != ring).sum()} after recall")
plot_recall(cue, recalled).figure.savefig("recall.png")
