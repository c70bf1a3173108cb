"""Rebuild the shipped weights from generated instances: `python -m nnopt.training`."""

import argparse
import time
from pathlib import Path

from nnopt.training.courses import COURSES
from nnopt.tuning.model import SHIPPED_FOLDER, Model


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m nnopt.training", description=__doc__)
    parser.add_argument("--part", action="append", choices=COURSES, help="by default, all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the work")
    parser.add_argument("--folder", type=Path, default=SHIPPED_FOLDER, help="where to write")
    options = parser.parse_args(arguments)
    for name in options.part or COURSES:
        course, began = COURSES[name], time.process_time()
        effort = options.effort * course.shipped_effort
        problems = course.generated(effort, options.seed)
        Model(course.train(problems, options.seed, effort, lambda _: None, None)).ship(
            options.folder
        )
        print(f"{name}: {len(problems)} instances, {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
