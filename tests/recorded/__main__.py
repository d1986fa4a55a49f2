"""Records the responses to random requests, to check later that a change to the code has changed none of them."""

import argparse
import json
import sys
from collections import Counter
from itertools import islice

from tests.recorded.recording import differences, read, response_to, write
from tests.recorded.requests import random_request
from tests.server import running_server


def record(file, count):
    statuses = Counter()

    def case(seed):
        request = random_request(seed)
        response = response_to(server.client, request)
        statuses[response["status"]] += 1
        return {"seed": seed, "request": request, "response": response}

    with running_server() as server:
        write(file, map(case, range(count)))
    print("Recorded", ", ".join(f"{total} with status {status}" for status, total in sorted(statuses.items())))


def check(file, endpoint, most):
    checked, changed = Counter(), Counter()
    with running_server() as server:
        for case in read(file):
            path = case["request"]["url"]
            if endpoint and not path.endswith(endpoint):
                continue
            checked[path] += 1
            if lines := list(islice(differences(case["response"], response_to(server.client, case["request"])), 4)):
                changed[path] += 1
                if changed.total() <= most:
                    print(f"Seed {case['seed']}, {path}: {_outline(case['request'])}", *lines, sep="\n    ", flush=True)
    for path, total in sorted(checked.items()):
        print(f"{path}: {changed[path]} of {total} differ")
    return 1 if changed else 0 if checked else "The recording has no such request."


def _outline(request):
    """The request's options, and the names of its columns."""
    fields = request["json"].items() if "json" in request else request["params"]
    return " ".join(name if len(shown := json.dumps(value)) > 30 else f"{name}={shown}" for name, value in fields)


def show(file, seed):
    print(json.dumps(next(case for case in read(file) if case["seed"] == seed)))


parser = argparse.ArgumentParser(prog="python -m tests.recorded", description=__doc__)
commands = parser.add_subparsers(required=True)


def _command(function, description):
    command = commands.add_parser(function.__name__, help=description)
    command.add_argument("file")
    command.set_defaults(function=function)
    return command


_command(record, "record the responses to COUNT requests").add_argument("count", type=int)
checking = _command(check, "send the recorded requests again, and print where the responses differ")
checking.add_argument("endpoint", nargs="?", help="only this endpoint, such as roc")
checking.add_argument("--most", type=int, default=10, help="how many differing responses to print")
_command(show, "print one request and its recorded response, as JSON").add_argument("seed", type=int)

arguments = vars(parser.parse_args())
sys.exit(arguments.pop("function")(**arguments))
