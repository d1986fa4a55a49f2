"""Markdown, ready for docs/performance.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil


def print_machine(*packages):
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    versions = ", ".join(f"{package} {version(package)}" for package in ("numpy", "polars", *packages))
    print(
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}; load {psutil.getloadavg()[0]:.1f} at "
        f"the start. Python {platform.python_version()}, {versions}.\n"
    )


def print_table(header, lines):
    """Prints each line as it comes."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for line in lines:
        print(f"| {' | '.join(line)} |", flush=True)


def figure(value):
    """To three digits, without an exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ms(seconds):
    return figure(seconds * 1000)


def verdict(met):
    return "met" if met else "**missed**"
