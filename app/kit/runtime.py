"""The interpreter's settings that our work is sensitive to."""

import gc
import sys


def collect_garbage_rarely() -> None:
    """Imports and long query results make many objects, and few cycles to search them for."""
    gc.set_threshold(50_000)


def prepare_to_serve() -> None:
    # A thread that reads rows gives up the GIL for each. With the default 5 ms, a busy neighbour stalls it.
    sys.setswitchinterval(0.0005)
    # What start-up made lives for ever, and walking it in every full collection would pause all requests.
    gc.freeze()
