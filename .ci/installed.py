"""Checks an installed Hearwood, which lacks the cluster extra, against the checkout given."""

import subprocess
import sys
import tomllib
from pathlib import Path

import hearwood

source, installed = Path(sys.argv[1]), Path(hearwood.__file__).parent
assert not installed.is_relative_to(source), installed
project = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))
for package, folder in project["tool"]["setuptools"]["package-dir"].items():
    for file in (source / folder).rglob("*.*"):
        copy = installed.parent.joinpath(*package.split("."), file.relative_to(source / folder))
        assert copy.exists() or file.suffix == ".pyc", f"The wheel lacks {file}"

for name in hearwood.__all__:
    getattr(hearwood, name)
subprocess.run(["hearwood", "check", hearwood.DEMO_EXPERIMENT], check=True)
clustered = ["hearwood", "demo", "--workspace", "work", "--scheduler", "127.0.0.1:8786"]
assert b"cluster extra" in subprocess.run(clustered, capture_output=True, check=False).stderr
