"""Keeping every worker stocked with the parts that tasks need, as workers come and go."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from distributed import Client

from hearwood.engine.cluster import visit
from hearwood.engine.cluster.parcels import Parcels
from hearwood.engine.errors import ClusterError

_ROUND_S, _LOOK_S = 5.0, 0.5


class Depot:
    """Its coroutines run on the client's loop. `slots` has a worker's address for each thread."""

    def __init__(self, client: Client, scheduler: str, token: Path, files: Sequence[Path]) -> None:
        self.parcels, self.scheduler, self.token = Parcels(), scheduler, str(token)
        self.slots: list[str] = []
        self.deserted = False
        self._client, self._files = client, [str(file) for file in files]
        self._turn, self._sent = asyncio.Lock(), 0

    async def keep_stocked(self) -> None:
        """Renew the workers' leases, and take on newcomers."""
        while True:
            await self.stock()
            await asyncio.sleep(_ROUND_S if self.slots else _LOOK_S)

    async def slot(self, place: int) -> str:
        while not self.slots:
            await asyncio.sleep(_LOOK_S / 10)
        return self.slots[place % len(self.slots)]

    async def stock(self, needed: int | None = None) -> None:
        """Bring all workers up to date, unless they have had the parcels up to `needed`."""
        async with self._turn:
            if needed is not None and needed <= self._sent:
                return
            held = self.parcels.held()
            news = {number: data for number, data in held.items() if number > self._sent}
            answers = await self._offer(None, held, news)
            if behind := [worker for worker, (_, lacking) in answers.items() if lacking]:
                lacking = {number: held[number] for each in behind for number in answers[each][1]}
                await self._offer(behind, held, lacking)
            self._sent = max(held, default=self._sent)
            seats = (
                (seat, each) for each, (threads, _) in answers.items() for seat in range(threads)
            )
            self.slots = [worker for _, worker in sorted(seats)]
            self.deserted = not self.slots

    async def is_stranded(self, key: object, worker: str) -> bool:
        """Tell whether a task waits for a worker that is gone, although there are others."""
        if worker in self.slots or not self.slots:
            return False
        try:
            working = await self._client.processing()
        except OSError:
            raise self.lost() from None
        return bool(working) and not any(key in keys for keys in working.values())

    async def close(self) -> None:
        self.parcels.clear()
        await self._client.run(visit.leave, self.token, on_error="ignore")

    def lost(self) -> ClusterError:
        return ClusterError(
            f"The scheduler at {self.scheduler} has gone. Run it again, with a scheduler or "
            "without; finished work is kept."
        )

    async def _offer(
        self, workers: list[str] | None, held: Collection[int], given: Mapping[int, bytes]
    ) -> dict[str, tuple[int, list[int]]]:
        arguments = visit.EDITION, self.token, self._files, list(held), given
        try:
            answers = await self._client.run(
                visit.stock, *arguments, workers=workers, on_error="return"
            )
        except OSError:
            raise self.lost() from None
        for worker, answer in answers.items():
            if isinstance(answer, ClusterError):
                raise ClusterError(f"The worker at {worker} {answer}")
            # An OSError is a worker that has just died.
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise ClusterError(
                    f"The worker at {worker} has no Hearwood, or another version ({answer}). "
                    f"Start it where {visit.EDITION} is installed."
                )
        return {worker: each for worker, each in answers.items() if not isinstance(each, OSError)}
