"""The decorators that compile inner loops, and the cache of what they compiled.

A kernel may call kernels of its own sub-package only: Numba misses edits to a callee in another
file, so each sub-package's cache folder is keyed on the source of all its kernels.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import codegen, event
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise, but infinities keep their meaning.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}
_INNER = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "cache": False}


def kernel(function: F) -> F:
    """Compile a loop on first use. It runs without the interpreter lock."""
    return _compile(function)


def tight_kernel(function: F) -> F:
    """Compile a loop that allocates nothing, and so can skip reference counting.

    Counting references to arrays would otherwise cost more than a small callee's own work.
    """
    return _compile(function, _nrt=False)


def vector_kernel(function: F) -> F:
    """Compile a tight kernel whose floating-point sums may be reordered."""
    return _compile(function, _nrt=False, fastmath=_REORDER)


def inner_kernel(function: F) -> F:
    """Compile a tight kernel into the kernels that call it. Python cannot call it.

    A real call would copy every field of every array among its arguments.
    """
    return _compile(function, **_INNER)


def inner_vector_kernel(function: F) -> F:
    """Compile an inner kernel whose floating-point sums may be reordered."""
    return _compile(function, **_INNER, fastmath=_REORDER)


@contextmanager
def watch_compilation(notify: Callable[[str], None]) -> Iterator[None]:
    """Call `notify` with a kernel's name when it starts to compile, and with "" afterwards."""
    compiling: list[str] = []

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, happening: Any) -> None:
            function = happening.data["dispatcher"].py_func
            if function.__module__.startswith("hearwood."):
                compiling.append(function.__name__)
                notify(function.__name__.strip("_").replace("_", " "))

        def on_end(self, happening: Any) -> None:
            if compiling[-1:] == [happening.data["dispatcher"].py_func.__name__]:
                compiling.pop()
                if not compiling:
                    notify("")

    with event.install_listener("numba:compile", Listener()):
        yield


def _compile(function: F, **options: Any) -> F:
    others = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(Path(inspect.getfile(function)).parent))
    try:
        usual = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        return cast(F, numba.njit(**usual | options)(function))
    finally:
        numba.config.CACHE_DIR = others


@cache
def _cache_folder(package: Path) -> Path:
    sources = (path.read_text("utf-8") for path in sorted(package.glob("*.py")))
    kernels = [Path(__file__).read_text("utf-8"), *(text for text in sources if "kernel\n" in text)]
    # Unlike machines that share a home and compile at once could get each other's code.
    digest = hashlib.sha256("".join([codegen.get_host_cpu_features(), *kernels]).encode())
    return user_cache_path("hearwood") / "kernels" / f"{package.name}-{digest.hexdigest()[:16]}"
