"""Where a call into the native module runs.

Whatever may be long or large runs in a child process. So Ctrl-C can end it at any moment, its
threads and its memory go with it, and no failure of it takes the user's interpreter along.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from typing import NoReturn, TypeVar, TypeVarTuple

from . import _native
from ._errors import Error, TooHard
from ._interrupts import wait_for

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")
StrPath = str | os.PathLike[str]

# The child imports from where its parent does.
SERVE = "import sys; sys.path[:] = sys.argv[1:]; from gamesweep._calls import serve; serve()"

# How long a run has to leave its views in order. Killing it after that loses no finished work.
SECONDS_TO_STOP = 0.7


def compute(
    function: Callable[[*Arguments], Answer],
    *arguments: *Arguments,
    rules: StrPath | Iterable[StrPath] = (),
    interrupts: int | None = None,
) -> Answer:
    """Makes a call here if it is quick and small and needs no Lua script, and else in a child."""
    scripts = [rules] if isinstance(rules, str | os.PathLike) else list(rules)
    if not scripts:
        with contextlib.suppress(TooHard):
            return function(*arguments)
    return in_child(function, *arguments, scripts=scripts, interrupts=interrupts)


def in_child(
    function: Callable[[*Arguments], Answer],
    *arguments: *Arguments,
    scripts: Iterable[StrPath] = (),
    quiet: bool = False,
    interrupts: int | None = None,
) -> Answer:
    """Makes a call in a new process, whose messages go to `sys.stderr` unless it is `quiet`.

    The call is given up if the file descriptor `interrupts` becomes readable.
    """
    request = pickle.dumps((function.__name__, arguments, [os.fspath(path) for path in scripts]))
    has_terminal = sys.stderr is sys.__stderr__ and os.isatty(2)
    with subprocess.Popen(
        [sys.executable, "-P", "-c", SERVE, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if has_terminal and not quiet else subprocess.PIPE,
    ) as child:
        try:
            reply = exchange(child, request, quiet, interrupts)
            child.wait()
        finally:
            stop(child)
    if child.returncode != 0:
        raise Error(why_ended(child.returncode))
    answer: Answer | Error = pickle.loads(reply)
    if isinstance(answer, Error):
        raise answer
    return answer


def exchange(
    child: subprocess.Popen[bytes], request: bytes, quiet: bool, interrupts: int | None
) -> bytes:
    assert child.stdin and child.stdout
    # If it has died, its status says why.
    with contextlib.suppress(BrokenPipeError):
        child.stdin.write(request)
        child.stdin.flush()
    if interrupts is not None:
        wait_for([(child.stderr or child.stdout).fileno()], interrupts)
    for line in child.stderr or ():
        if not quiet:
            print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)
    return child.stdout.read()


def stop(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    try:
        child.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(SECONDS_TO_STOP)
    finally:
        child.kill()
        child.wait()
        with contextlib.suppress(BrokenPipeError):
            child.stdin.close()


def why_ended(status: int) -> str:
    if status == -signal.SIGINT:
        return "interrupted"
    if status == -signal.SIGKILL:
        return "the process that was computing was killed, perhaps for lack of memory"
    how = f"signal {-status}" if status < 0 else f"status {status}"
    return f"the process that was computing ended with {how}"


def let_interrupts_end_the_process() -> None:
    """Python's handler would wait for the native call to return."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def serve() -> NoReturn:
    """The child: reads one call from standard input, and writes the answer or the error."""
    let_interrupts_end_the_process()
    name, arguments, scripts = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_parent, daemon=True).start()
    pipe, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        _native.take_over_process(scripts)
        reply = pickle.dumps(getattr(_native, name)(*arguments))
    except Error as error:
        reply = pickle.dumps(error)
    # The parent reads the reply once the messages have ended.
    os.dup2(nowhere, 2)
    with open(pipe, "wb") as out:
        out.write(reply)
    os._exit(0)


def end_with_parent() -> None:
    """A notebook that is restarted must not leave its work running."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
