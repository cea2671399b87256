"""Run a file library in a child process, where it can neither slow the server nor bring it down."""

import contextlib
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from app.formats.errors import FormatError

T = TypeVar("T")


class ChildDied(Exception):
    """The child crashed, with this text on its standard error, or it ran out of time."""


def call_in_child(work: Callable[[], T], *, seconds: float, memory: int | None = None) -> T:
    """`work` must be picklable. A `FormatError` that it raises is raised here."""
    # multiprocessing would import the server's main module in the child first, which is slow.
    try:
        child = subprocess.run(
            [sys.executable, "-m", __name__, str(memory or 0)],
            cwd=Path(__file__).parents[2],  # where this very package is found, installed or not
            input=pickle.dumps(work),
            capture_output=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ChildDied("time limit exceeded") from None
    if child.returncode:
        raise ChildDied(child.stderr.decode(errors="replace"))
    reply: T | FormatError = pickle.loads(child.stdout)
    if isinstance(reply, FormatError):
        raise reply
    return reply


def _main(memory: int) -> None:
    # Windows has no such caps and macOS refuses one; there the process boundary alone protects us.
    with contextlib.suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if memory:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        reply = pickle.load(sys.stdin.buffer)()
    except FormatError as error:
        reply = error
    pickle.dump(reply, sys.stdout.buffer)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
