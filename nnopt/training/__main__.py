"""Rebuild the shipped weights from generated instances: `python -m nnopt.training`."""

import argparse
import time
from pathlib import Path

from nnopt.bench.workers import Workers
from nnopt.training.courses import COURSES
from nnopt.training.trials import TrainingContext
from nnopt.tuning.model import SHIPPED_FOLDER


def main(arguments: list[str] | None = None) -> None:
    """Train each chosen part from random weights, and write its files to `--folder`."""
    shipped = [name for name, course in COURSES.items() if course.shipped_effort]
    parser = argparse.ArgumentParser("python -m nnopt.training", description=__doc__)
    parser.add_argument("--part", action="append", choices=shipped, help="by default, all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the work")
    parser.add_argument("--folder", type=Path, default=SHIPPED_FOLDER, help="where to write")
    parser.add_argument("--workers", type=int, help="processes; by default one for each core")
    options = parser.parse_args(arguments)
    with Workers(options.workers) as workers:
        for name in options.part or shipped:
            course, began = COURSES[name], time.perf_counter()
            context = TrainingContext(workers, options.seed, options.effort * course.shipped_effort)
            problems = course.generated(context.effort, context.seed)
            course.train(problems, context).ship(options.folder)
            seconds = time.perf_counter() - began
            print(f"{name}: {len(problems)} instances, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
