"""What a function call costs, against a job server that keeps nothing on disk."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from farm import PROGRAMS, Farm
from figures import Report, WrongResult, check, interleave
from processes import PATIENCE, stop

REPETITIONS = 3
WORKERS = 2
LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def await_listening(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection((LOOPBACK, port)):
            return
        time.sleep(0.01)
    raise WrongResult(f"{server.args!r} did not start")


@contextmanager
def gearman() -> Iterator[tuple[int, list[int]]]:
    """A server with its workers. Gives its port, and their pids."""
    check((PROGRAMS / "gearman_peer").exists(), "it was built without libgearman-dev")
    port = free_port()
    with ExitStack() as cleanup:
        server = subprocess.Popen(["/usr/sbin/gearmand", f"--listen={LOOPBACK}", f"--port={port}",
                                   "--log-file=none", "--config-file=/dev/null"])
        cleanup.callback(stop, server)
        await_listening(server, port)
        workers = [subprocess.Popen([PROGRAMS / "gearman_peer", str(port)],
                                    env={"PATH": "/usr/bin:/bin"}) for _ in range(WORKERS)]
        for worker in workers:
            cleanup.callback(stop, worker)
        yield port, [each.pid for each in (server, *workers)]


def empty(report: Report, calls: int) -> None:
    def through_halter() -> float:
        seconds = float(farm.execute(PROGRAMS / "empty_calls", calls))
        check(farm.json("status", "last")["counts"]["succeeded"] == calls,
              "the store does not have every result")
        return calls / seconds

    def through_gearman() -> float:
        return calls / float(farm.execute(PROGRAMS / "gearman_peer", port, calls))

    with Farm(slots=WORKERS) as farm, gearman() as (port, _):
        halter, baseline = interleave(REPETITIONS, through_halter, through_gearman)
    ratio = report.compare("libhalter", halter, "Gearman", baseline, "tasks/s")
    report.at_least("rate against Gearman", ratio, 5, "times")
