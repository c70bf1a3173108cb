"""Solve a bundled instance, see what each stage gave, and draw the run."""

import nnopt
from nnopt.plotting import RingRecorder, save_plot

problem, recorder = nnopt.instance("petals240"), RingRecorder()
result = nnopt.solve(problem, seed=1, callback=recorder)

for stage in result.stages:
    if stage.objective is not None:
        print(f"{stage.name:<8} length {stage.objective}, {stage.gap_percent:.2f}% above optimal")
save_plot(problem, result, "petals240.png", recorder)
