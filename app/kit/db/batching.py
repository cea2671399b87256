"""Serve the requests that wait together with one trip to the database."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Ask = TypeVar("Ask")
Reply = TypeVar("Reply")
# Turns of the event loop, each of which takes microseconds if there is nothing to do.
_GATHERING_TURNS = 12


class Batcher(Generic[Ask, Reply]):
    """Runs `serve` in a thread on whatever arrived while the last batch was being served.

    A lone request is served at once, and under load a commit is shared by many. `serve` gives one
    reply for each ask, or an exception for an ask that it refuses. A batch closes once the `weight`
    of its asks reaches `capacity`. Work that is brief and never waits can go without `in_thread`.
    """

    def __init__(
        self,
        serve: Callable[[list[Ask]], Sequence[Reply | Exception]],
        *,
        weight: Callable[[Ask], int] = lambda _: 1,
        capacity: int = 1000,
        in_thread: bool = True,
    ) -> None:
        self._serve = serve
        self._weight = weight
        self._capacity = capacity
        self._waiting: deque[tuple[Ask, asyncio.Future[Reply]]] = deque()
        self._thread = ThreadPoolExecutor(1) if in_thread else None
        self._task: asyncio.Task[None] | None = None
        self._callers = 0  # How many were in, or waiting behind, the last batch.

    def __call__(self, ask: Ask) -> asyncio.Future[Reply]:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Reply] = loop.create_future()
        self._waiting.append((ask, future))
        if self._task is None or self._task.done():
            self._task = loop.create_task(self._drain())
        return future

    async def _gather(self) -> None:
        """Let those who were just answered ask again, so that they share this batch too.

        Otherwise the callers split into two halves, and the loop serves one while the thread serves the
        other. That doubles the commits, and the two threads keep each other waiting for the GIL.
        """
        for _ in range(_GATHERING_TURNS):
            if len(self._waiting) < self._callers:
                await asyncio.sleep(0)

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            if self._thread:
                await self._gather()
            batch, load = [], 0
            while self._waiting and load < self._capacity:
                batch.append(self._waiting.popleft())
                load += self._weight(batch[-1][0])
            asks = [ask for ask, _ in batch]
            try:
                replies = (
                    await loop.run_in_executor(self._thread, self._serve, asks)
                    if self._thread
                    else self._serve(asks)
                )
            except Exception as failure:  # It is raised again in every request of the batch.
                replies = [failure] * len(batch)
            self._callers = len(batch) + len(self._waiting)
            for (_, future), reply in zip(batch, replies, strict=True):
                if future.cancelled():
                    continue
                if isinstance(reply, Exception):
                    future.set_exception(reply)
                else:
                    future.set_result(reply)
