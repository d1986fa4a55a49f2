"""Carries out a Dockerfile without a container engine: each stage is a folder that bubblewrap makes the root.

This machine's system folders and Python, read-only, stand in for the base image.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

PYTHON = Path(sys.base_prefix)
SYSTEM = ["/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/var/lib/dpkg"]
# How this machine reaches its package registries.
NETWORK_SETTINGS = {name: value for name, value in os.environ.items() if re.search(r"(?i)^pip_|_proxy$|^ssl_", name)}


@dataclass
class Stage:
    root: Path
    env: dict = field(default_factory=lambda: {"PATH": f"{PYTHON}/bin:/usr/bin:/bin"})
    folder: PurePosixPath = field(default_factory=lambda: PurePosixPath("/"))
    user: str = "0:0"
    health_check: list = field(default_factory=list)
    entrypoint: list = field(default_factory=list)

    def outside(self, path):
        return self.root / (self.folder / path).relative_to("/")

    def command(self, arguments, env, read_only):
        """The command line that runs `arguments` in this stage as process 1."""
        user, group = self.user.split(":")
        return [
            *("bwrap", "--die-with-parent", "--unshare-user", "--uid", user, "--gid", group),
            *("--unshare-pid", "--as-pid-1", "--bind", str(self.root), "/", "--proc", "/proc", "--dev", "/dev"),
            *(word for path in (*SYSTEM, str(PYTHON)) for word in ("--ro-bind-try", path, path)),
            *("--tmpfs", "/usr/share/fonts"),  # The base image has none.
            *(("--remount-ro", "/") if read_only else ()),
            *("--chdir", str(self.folder), "--clearenv"),
            *(word for name, value in (self.env | env).items() for word in ("--setenv", name, str(value))),
            *arguments,
        ]


def copy_context(project, context):
    """What .dockerignore lets through: it shuts out everything, lets paths back in, then drops folders by name."""
    first, *rules = (project / ".dockerignore").read_text().split()
    assert first == "*"
    assert all(rule.startswith(("!", "**/")) for rule in rules)
    dropped = shutil.ignore_patterns(*(rule[3:] for rule in rules if rule.startswith("**/")))
    for path in (rule[1:] for rule in rules if rule.startswith("!")):
        (context / path).parent.mkdir(parents=True, exist_ok=True)
        if (project / path).is_dir():
            shutil.copytree(project / path, context / path, ignore=dropped)
        else:
            shutil.copy(project / path, context / path)


def build(project, scratch):
    """The Dockerfile's last stage. An instruction that is not known here is an error, so none is passed over."""
    from dockerfile_parse import DockerfileParser

    context = scratch / "context"
    copy_context(project, context)
    stages, stage = {}, None
    for step in DockerfileParser(str(project / "Dockerfile")).structure:
        text = step["value"]
        match step["instruction"]:
            case "FROM":
                name = text.partition(" AS ")[2] or "last"
                stage = stages[name] = Stage(scratch / name)
                for folder in ("/tmp", "/var/lib/apt/lists", "/var/cache/apt"):
                    stage.outside(folder).mkdir(parents=True)
            case "WORKDIR":
                stage.folder /= text
                stage.outside(".").mkdir(parents=True, exist_ok=True)
            case "COPY":
                source_stage, paths = re.fullmatch(r"(?:--from=(\w+) )?(.*)", text).groups()
                *sources, target = paths.split()
                for source in sources:
                    _copy(stages[source_stage].outside(source) if source_stage else context / source, stage, target)
            case "RUN":
                _run(stage, text)
            case "ENV":
                for name, _, value in (pair.partition("=") for pair in shlex.split(text)):
                    stage.env[name] = value.replace("$PATH", stage.env["PATH"])
            case "USER":
                stage.user = text
            case "HEALTHCHECK":
                stage.health_check = json.loads(text.partition("CMD")[2])
            case "ENTRYPOINT":
                stage.entrypoint = json.loads(text)
            case other:
                assert other in ("ARG", "COMMENT", "EXPOSE"), f"{other} is not replayed"
    return stage


def _copy(source, stage, target):
    if source.is_dir():
        shutil.copytree(source, stage.outside(target), symlinks=True, dirs_exist_ok=True)
    else:
        assert target.endswith("/")
        stage.outside(target).mkdir(parents=True, exist_ok=True)
        shutil.copy(source, stage.outside(target))


def _run(stage, script):
    # apt downloads as a second user, and a user namespace has only one.
    stage.outside("/tmp/apt.conf").write_text('APT::Sandbox::User "root";\n')
    command = stage.command(["sh", "-c", script], NETWORK_SETTINGS | {"APT_CONFIG": "/tmp/apt.conf"}, read_only=False)
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
