"""A real Dask scheduler and its workers, each a process that listens on loopback alone."""

import json
import subprocess
import sys
import time

from distributed import Client

_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cluster:
    def __init__(self, folder):
        self._folder, self._processes, file = folder, [], folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    @property
    def workers(self):
        return [each for each in self._processes[1:] if each.poll() is None]

    def grow_to(self, count):
        for _ in range(count - len(self.workers)):
            options = "--no-nanny", "--nthreads", "1", "--local-directory", self._folder
            self._start("worker", self.address, *options)
        wait_for(lambda: len(self.client.nthreads()) == count)

    def close(self):
        self.client.close()
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, role, *options):
        words = [sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *options]
        with (self._folder / f"{role}-{len(self._processes)}.log").open("wb") as log:
            self._processes.append(subprocess.Popen(words, cwd=self._folder, stderr=log))
        return self._processes[-1]
