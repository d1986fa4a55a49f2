"""`make study`: simulates requests on populations whose truth is known, and prints how the answers fare.

A study is a file `study_NAME.py` here. Its `designs(half)` yields frozen dataclasses, each with `samples`, the number
to draw, and `findings(random, samples)`, which yields `Finding`s. Each `Claim` among them becomes a table.
"""

import argparse
import importlib
import pickle
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.studies.halves import HALVES
from tests.studies.tables import print_shortfalls, print_tables

STUDIES = sorted(path.stem.removeprefix("study_") for path in Path(__file__).parent.glob("study_*.py"))


def _run(design, half, scale):
    start = time.process_time()
    findings = list(design.findings(half.random(design), round(design.samples * scale)))
    return [(repr(design), finding) for finding in findings], time.process_time() - start


def _arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"by default all: {', '.join(STUDIES)}")
    parser.add_argument("--half", choices=HALVES, default="tuning", help="settle a method before you run held-out")
    parser.add_argument("--only", default="", help="the designs whose description has this text, such as forest")
    parser.add_argument("--scale", type=float, default=1, help="times as many samples")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--save", type=Path, help="a file for every design's findings, pickled")
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"there is no study {', '.join(unknown)}")
    return arguments


def main():
    arguments = _arguments()
    half, found = HALVES[arguments.half], []
    for name in arguments.studies or STUDIES:
        study = importlib.import_module(f"tests.studies.study_{name}")
        designs = [design for design in study.designs(half) if arguments.only in repr(design)]
        with ProcessPoolExecutor(arguments.jobs) as pool:
            runs = list(pool.map(partial(_run, half=half, scale=arguments.scale), designs))
        findings = [finding for of_design, _ in runs for finding in of_design]
        print(f"\n## {name}, {half.name}: {len(designs)} designs in {sum(seconds for _, seconds in runs):.0f} s")
        print_tables(findings)
        print_shortfalls(findings)
        found += findings
        if arguments.save:
            arguments.save.write_bytes(pickle.dumps(found))
    return any(finding.is_missed for _, finding in found)


if __name__ == "__main__":
    sys.exit(main())
