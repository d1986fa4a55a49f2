"""The lock files pin what pyproject.toml asks for, with all that it needs and nothing else."""

import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.deploy.calls import ROOT, imported_modules

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def group(name):
    for entry in PYPROJECT["dependency-groups"][name]:
        yield from [entry] if isinstance(entry, str) else group(entry["include-group"])


RUNTIME = PYPROJECT["project"]["dependencies"]
ASKED = {
    "build": PYPROJECT["build-system"]["requires"],
    "runtime": RUNTIME,
    "dev": [*RUNTIME, *group("dev")],
    "lowest": [*RUNTIME, *group("test")],
    "study": [*RUNTIME, *group("study")],
    "full": [*RUNTIME, *group("full"), *PYPROJECT["project"]["optional-dependencies"]["spark"]],
}


def entries(lock):
    return (ROOT / f"requirements/{lock}.txt").read_text().replace("\\\n", "").splitlines()


def applying(lines, extras=()):
    """The requirements that hold for this Python on this system."""
    for requirement in (Requirement(line.partition("--hash")[0]) for line in lines):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement


def pins(lock):
    return {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in applying(entries(lock))}


def unmet(requirements, pinned):
    return [
        str(requirement)
        for requirement in requirements
        if (version := pinned.get(canonicalize_name(requirement.name))) is None or version not in requirement.specifier
    ]


@pytest.mark.parametrize("lock", ASKED)
def test_a_lock_meets_pyproject(lock):
    assert unmet(applying(ASKED[lock]), pins(lock)) == [], "run `make lock`"


def test_the_lowest_lock_pins_each_lower_bound():
    for requirement in applying(RUNTIME):
        (bound,) = (limit.version for limit in requirement.specifier if limit.operator == ">=")
        assert Version(pins("lowest")[requirement.name]) == Version(bound), f"{requirement.name}: run `make lock`"


ALL_INSTALLED = ["runtime", "dev", pytest.param("full", marks=pytest.mark.system("every package"))]


@pytest.mark.parametrize("lock", ["lowest"] if metadata.version("numpy") == pins("lowest")["numpy"] else ALL_INSTALLED)
def test_a_lock_holds_exactly_what_the_installed_packages_need(lock):
    needed, waiting = set(), list(applying(ASKED[lock]))
    while waiting:
        if (requirement := waiting.pop()) not in needed:
            needed.add(requirement)
            waiting += applying(metadata.requires(requirement.name) or [], requirement.extras)
    assert unmet(needed, pins(lock)) == [], "run `make lock`"
    assert set(pins(lock)) == {canonicalize_name(requirement.name) for requirement in needed}, "run `make lock`"


def test_the_runtime_lock_holds_every_package_that_the_source_imports():
    installed = metadata.packages_distributions()
    shipped = {module for module, names in installed.items() if pins("runtime").keys() & map(canonicalize_name, names)}
    assert {name.partition(".")[0] for name in imported_modules()} - shipped == set()


def test_the_tests_run_on_the_versions_that_ship():
    assert pins("runtime").items() <= pins("dev").items() <= pins("full").items()
    assert pins("dev").items() <= pins("study").items()


@pytest.mark.parametrize("lock", ASKED)
def test_a_lock_is_pins_alone_with_no_host_or_path_and_what_the_image_installs_is_hashed(lock):
    hashes = r"( +--hash=sha256:[0-9a-f]{64})+" if lock in ("build", "runtime") else ""
    pin = rf"[\w.-]+==[\w.]+( ; [\w .'<>=!()*]+)?{hashes}"
    assert [entry for entry in entries(lock) if not re.fullmatch(pin, entry)] == []


@pytest.mark.system("the package registries")
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
@pytest.mark.parametrize("lock", ["build", "runtime"])
@pytest.mark.parametrize("version", [*re.findall(r"BASE=python:([\d.]+)", (ROOT / "Dockerfile").read_text()), "3.14"])
def test_no_pin_needs_a_compiler_on_the_images_python_or_the_newest(version, lock, processor, tmp_path):
    target = ["--target", tmp_path, "--python-version", version, "--python-platform", f"{processor}-manylinux_2_36"]
    wheels = ["--require-hashes", "--only-binary", ":all:", "-r", ROOT / f"requirements/{lock}.txt"]
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", "--dry-run", *target, *wheels], check=True)
