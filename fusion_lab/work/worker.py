"""The program of one worker process: it answers the tasks on its standard input, and ends when that closes.

A message is its length and then its bytes. Only the process that started the worker holds the other end of the pipes.
"""

import os
import pickle
import signal
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import IO

import cloudpickle

from fusion_lab.importing import import_and_freeze


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(8))
    if not length or len(message := pipe.read(length)) < length:
        raise EOFError
    return message


def run_pickled_task(message: bytes) -> bytes:
    """From a function and its task to its result and its error, one of which is None; all pickled."""
    try:
        function, task = pickle.loads(message)
        return cloudpickle.dumps((function(task), None))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return cloudpickle.dumps((None, error))


def _listen(pipe: IO[bytes], messages: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and this thread runs even while a fit is deep in compiled code."""
    try:
        while True:
            messages.put(receive(pipe))
    finally:
        os._exit(0)


def main(preloaded: str, low_priority: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is the parent's to act on
    if low_priority and hasattr(os, "nice"):
        os.nice(10)
    tasks, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a classifier prints must not pass for an answer
    sys.stdout = sys.stderr
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(tasks, messages), daemon=True).start()
    import_and_freeze(preloaded)
    try:
        while True:
            send(answers, run_pickled_task(messages.get()))
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], low_priority="--low-priority" in sys.argv)
