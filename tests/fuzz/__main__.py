"""Fuzzes the body readers with atheris: `python -m tests.fuzz [READER] [libFuzzer's options] [FILE to replay]`.

Without a reader, each in turn. An input that fails is saved in the current folder as crash-*, timeout-* or oom-*.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# By default libFuzzer rereads its corpus every second, for the inputs of parallel runs. There are none here, and the
# rereading counts as runs, so a seeded run would depend on the clock and could pass its `-runs`.
DEFAULTS = ("-max_total_time=60", "-timeout=60", "-rss_limit_mb=2048", "-reload=0")


def fuzz(name, *arguments):
    """Never returns: libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["rocserve"]):
        from tests.fuzz.readers import READERS

        reader = READERS[name]
        # Some modules load on first use, and only those loaded here guide the search.
        for seed in reader.seeds:
            reader.check(seed)
    atheris.Setup([sys.argv[0], *arguments], lambda body: reader.check(body))
    atheris.Fuzz()


def main(arguments):
    from tests.fuzz.readers import READERS

    chosen = [name for name in arguments if name in READERS] or list(READERS)
    options = [argument for argument in arguments if argument not in READERS]
    replays = any(not option.startswith("-") for option in options)
    for name in chosen:
        with TemporaryDirectory() as corpus:
            for number, seed in enumerate(READERS[name].seeds):
                Path(corpus, str(number)).write_bytes(seed)
            # A process of its own, in which rocserve is imported afresh, with atheris watching.
            command = [sys.executable, "-m", "tests.fuzz", "--run", name, *DEFAULTS, *options]
            if subprocess.call(command if replays else [*command, corpus]):
                sys.exit(f"The {name} reader failed.")


if sys.argv[1:2] == ["--run"]:
    fuzz(*sys.argv[2:])
main(sys.argv[1:])
