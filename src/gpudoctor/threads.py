"""Work in daemon threads. A pool's thread that is stuck in a driver would block exit."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_background(work: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Like `map`, with every call running at once."""
    futures = [in_background(partial(work, item)) for item in items]
    return [future.result() for future in futures]
