"""usage: drivers.py dask ADDRESS | work_queue PORT

A client of one of Halter's peers. For each count on stdin it has that many tasks echo their
numbers, and prints what they printed.
"""

import subprocess
import sys
from collections.abc import Callable
from importlib import import_module  # the type checks run where the peers are not installed

Runner = Callable[[int], list[bytes]]

# Its manager looks through every waiting task on each turn, and is several times slower with all.
WORK_QUEUE_WINDOW = 16


def dask(address: str) -> Runner:
    client = import_module("distributed").Client(address)

    def run(tasks: int) -> list[bytes]:
        commands = [("echo", str(task)) for task in range(tasks)]
        return list(client.gather(client.map(subprocess.check_output, commands, pure=False)))
    return run


def work_queue(port: str) -> Runner:
    library = import_module("work_queue")
    queue = library.WorkQueue(int(port))

    def run(tasks: int) -> list[bytes]:
        lines: list[bytes] = []
        submitted = 0
        while len(lines) < tasks:
            if submitted < min(tasks, len(lines) + WORK_QUEUE_WINDOW):
                task = library.Task(f"echo {submitted}")
                task.specify_cores(1)
                queue.submit(task)
                submitted += 1
            elif task := queue.wait(5):
                lines.append(task.output.encode())
        return lines
    return run


def main(peer: str, where: str) -> None:
    run = {"dask": dask, "work_queue": work_queue}[peer](where)
    for count in sys.stdin:
        sys.stdout.buffer.writelines(run(int(count)))
        sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
