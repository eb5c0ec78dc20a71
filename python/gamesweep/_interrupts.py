"""Noticing Ctrl-C in one of DuckDB's threads.

Python raises `KeyboardInterrupt` only in the main thread, where DuckDB then waits until its other
threads have come back from our functions. So those must learn of the signal in another way.
`faulthandler` is the one part of the standard library that can watch for a signal from any thread.
It writes a traceback, which we send to a pipe, and then calls the handler that was there before.
"""

import contextlib
import faulthandler
import os
import select
import signal
import threading
from collections.abc import Iterator

from ._errors import Error


class Watch:
    """A pipe that becomes readable at Ctrl-C. The threads that watch at one time share it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.watchers = 0

    def __enter__(self) -> int:
        with self.lock:
            if self.watchers == 0:
                self.reading_end, self.writing_end = os.pipe()
                os.set_blocking(self.writing_end, False)
                faulthandler.register(
                    signal.SIGINT, self.writing_end, all_threads=False, chain=True
                )
            self.watchers += 1
            return self.reading_end

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.watchers -= 1
            if self.watchers == 0:
                faulthandler.unregister(signal.SIGINT)
                os.close(self.reading_end)
                os.close(self.writing_end)


WATCH = Watch()


@contextlib.contextmanager
def watching_for_interrupts() -> Iterator[int | None]:
    """Gives a file descriptor that becomes readable at Ctrl-C, if Python handles that signal."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):
        yield None
        return
    with WATCH as interrupts:
        yield interrupts
        # This call has finished in time, but DuckDB may go straight on to a slow one. A program
        # with a handler of its own may want the query to go on.
        if handler is signal.default_int_handler:
            wait_for([], interrupts, milliseconds=0)


def wait_for(files: list[int], interrupts: int, milliseconds: int | None = None) -> None:
    """Waits until one of the files can be read, and fails if Ctrl-C has come or comes first."""
    poll = select.poll()
    for file in [*files, interrupts]:
        poll.register(file, select.POLLIN)
    if interrupts in dict(poll.poll(milliseconds)):
        raise Error("interrupted")
