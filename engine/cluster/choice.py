"""Whether work stays on this machine. Importing this module does not load Dask."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from hearwood.engine.errors import ClusterError
from hearwood.engine.progress import Progress
from hearwood.engine.workers import Workers, local_workers


@contextmanager
def open_workers(
    jobs: int | None,
    progress: Progress,
    scheduler: str | None,
    folder: Path,
    files: Sequence[Path] = (),
) -> Iterator[Workers]:
    """Open this machine's threads or, with a `scheduler`, a cluster that has them `nearby`.

    A cluster's workers must be able to write in `folder` and to read `files`.
    """
    with local_workers(jobs, progress) as nearby:
        if not scheduler:
            yield nearby
            return
        if not find_spec("distributed"):
            raise ClusterError(
                "A scheduler needs Dask, which is not installed. Install Hearwood with its "
                "cluster extra; in Hearwood's folder: pip install '.[cluster]'"
            )
        from hearwood.engine.cluster.remote import cluster_workers

        with cluster_workers(scheduler, nearby, folder, files) as workers:
            yield workers
