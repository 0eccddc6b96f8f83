"""Run the benchmarks: `python -m benchmarks [AREA ...] [--size small|large] [--only time|accuracy]`."""

import argparse
import importlib
import pkgutil
from itertools import chain
from pathlib import Path

from .harness import table

SIZES = ("small", "large")
NOT_AREAS = {"__main__", "harness", "samples"}
AREAS = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name not in NOT_AREAS]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time and score entrofit beside its Python peers.")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; default: all")
    parser.add_argument("--size", choices=SIZES, help="default: both")
    parser.add_argument("--only", choices=["time", "accuracy"], help="default: both")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"no area named {', '.join(sorted(unknown))}; choose from {', '.join(AREAS)}")
    sizes = [arguments.size] if arguments.size else SIZES
    for area in arguments.areas or AREAS:
        module = importlib.import_module(f"{__package__}.{area}")
        if arguments.only != "accuracy" and hasattr(module, "comparisons"):
            timings = table(chain.from_iterable(module.comparisons(size) for size in sizes))
            for line in chain([f"\n## {area}: time\n"], timings):
                print(line, flush=True)
        if arguments.only != "time" and hasattr(module, "accuracy"):
            for line in chain([f"\n## {area}: accuracy\n"], module.accuracy()):
                print(line, flush=True)


if __name__ == "__main__":
    main()
