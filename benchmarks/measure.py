"""What the benchmarks share: where data and peers are, and what a command costs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHARED = Path(os.environ.get("HEARWOOD_SHARED", Path(__file__).resolve().parents[2] / "shared"))
DATA, PEERS = SHARED / "data", SHARED / "peers"
HEARWOOD = Path(sys.executable).with_name("hearwood")


@dataclass(frozen=True)
class Cost:
    """Seconds, and the peak memory of the largest process, with the command's standard output."""

    wall: float
    cpu: float
    megabytes: float
    output: str

    def json(self) -> Any:
        return json.loads(self.output)

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} CPU s, {self.megabytes:,.0f} MB"


def measure(*command: object, **environment: str) -> Cost:
    """Run a command as a user would, start-up included. Exits if it fails."""
    words = [str(word) for word in command]
    # Users' Python keeps its bytecode, which container images often turn off.
    environment["PYTHONDONTWRITEBYTECODE"] = ""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        child = subprocess.Popen(words, stdout=output, stderr=errors, env=os.environ | environment)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read()[-2000:]}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def require(path: Path) -> Path:
    if not path.exists():
        sys.exit(f"{path} is missing. Set HEARWOOD_SHARED to the folder with data/ and peers/.")
    return path
