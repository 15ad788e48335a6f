"""Replay seeds, each alone in a ledger, and print the story and the mismatches."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.driver import run_group
from simulator.history import simulate
from simulator.schedules import TICKS, clock


def main():
    parser = argparse.ArgumentParser(prog="python -m simulator", description=__doc__)
    parser.add_argument("seeds", metavar="SEED", type=int, nargs="+")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep each seed's artifacts and ledger in DIR/SEED")
    parser.add_argument("--truth", action="store_true", help="print the truth at each tick, and load nothing")
    options = parser.parse_args()
    for seed in options.seeds:
        if options.keep and (options.keep / str(seed)).exists():
            parser.error(f"{options.keep / str(seed)} already exists")
    mismatches = 0
    for seed in options.seeds:
        history = simulate(seed)
        print(f"Seed {seed}", *history.story(TICKS[-1]), "", sep="\n", flush=True)
        if options.truth:
            for now, verdict in history.verdicts.items():
                print(f"{clock(now)}  {verdict.answer}", *verdict.lines(), sep="\n    ")
            continue
        with TemporaryDirectory() as scratch:
            outcome = run_group([history], (options.keep or Path(scratch)) / str(seed))
        for mismatch in outcome.mismatches:
            print(mismatch.describe(with_story=False), end="\n\n")
        print(outcome.summary(), end="\n\n")
        mismatches += len(outcome.mismatches)
    return int(bool(mismatches))


if __name__ == "__main__":
    sys.exit(main())
