"""A reader's folder, in which the commands and programs of docs/clients.md are run as they stand."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import files
from pathlib import Path

from tests.docs.manual import DOCUMENTED_URL, ROOT
from tests.docs.sections import code_blocks

PAGE = ROOT / "docs/clients.md"
MAIN_FILES = {"Python": "main.py", "TypeScript": "main.ts", "Go": "main.go", "Java": "Main.java"}
JARS = ("jackson-annotations", "jackson-core", "jackson-databind", "jackson-datatype-jsr310", "jakarta.annotation-api")


def shell(script, folder, **variables):
    """What `script` prints. It must succeed."""
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        # The optimizing compiler costs more than it saves in runs this short.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -Duser.language=en",
        "GOPROXY": "off",
    }
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{script}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


@dataclass(frozen=True)
class Project:
    main_file: Path
    example: str
    build_and_run: str
    shown: str

    def run(self, program, url, **variables):
        self.main_file.write_text(program.replace(DOCUMENTED_URL, url))
        return shell(self.build_and_run, self.main_file.parent, **variables)


def set_up(language, folder):
    *preparations, example, build_and_run, shown = code_blocks(PAGE, language)
    shutil.copy(ROOT / "openapi/openapi.json", folder)
    if language == "Java":
        link_jars(folder / "lib")
    for script in preparations:
        shell(script, folder)
    return Project(folder / MAIN_FILES[language], example, build_and_run, shown)


def link_jars(folder):
    """PySpark ships them, and is locked, so the tests need no Maven repository."""
    folder.mkdir()
    for file in files("pyspark"):
        if file.suffix == ".jar" and file.stem.rpartition("-")[0] in JARS:
            (folder / file.name).symlink_to(file.locate())
