"""Run an experiment on two cores, and print the seconds of each stage as JSON.

Takes the settings as JSON, and a workspace.
"""

import json
import sys
import time
from collections import defaultdict

import hearwood
from hearwood.storage.runs import Run


class Stopwatch:
    def __init__(self) -> None:
        self.stages: dict[str, float] = defaultdict(float)
        self._stage, self._since = "Starting", time.perf_counter()

    def __call__(self, run: Run) -> None:
        now = time.perf_counter()
        self.stages[self._stage] += now - self._since
        self._stage, self._since = run.stage, now


if __name__ == "__main__":
    stopwatch = Stopwatch()
    finished = hearwood.run(json.loads(sys.argv[1]), sys.argv[2], jobs=2, watch=stopwatch)
    print(json.dumps({"stages": stopwatch.stages, **(finished.result or {})}))
