"""Runs one suite of benchmarks and prints its table. docs/performance.md describes them."""

import argparse
import subprocess
import sys
from importlib import import_module

SUITES = ("goals", "grid", "memory", "scaling", "throughput", "spark", "profile")


class Arguments(argparse.Namespace):
    def wanted(self, name):
        return not self.names or any(part in name for part in self.names)


parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument(
    "names",
    nargs="*",
    help=f"first, perhaps, a suite: {', '.join(SUITES)}. Then the goals' groups to run, such as `rivals library`, "
    "or words that a line must hold; for profile, whole lines",
)
parser.add_argument("--seconds", type=float, help="how long to time each line")
parser.add_argument("--max-rows", type=int, help="shrinks larger requests, to try the suite; goals then mean nothing")
arguments = parser.parse_intermixed_args(namespace=Arguments())
arguments.suite = arguments.names.pop(0) if arguments.names and arguments.names[0] in SUITES else "goals"

if arguments.suite == "profile" and not arguments.names:
    parser.error('profile needs a name, such as "roc 1M json"')
if arguments.suite == "throughput":
    import_module("tests.benchmarks.report").print_machine("uvicorn")
    sys.stdout.flush()
    seconds = ["--seconds", str(arguments.seconds)] if arguments.seconds else []
    sys.exit(subprocess.call([sys.executable, "-m", "tests.benchmarks.throughput", *seconds]))
import_module(f"tests.benchmarks.{arguments.suite}").main(arguments)
