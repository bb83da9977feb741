"""Halter beside the tools that its users have today, each running `echo` on two slots."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, Popen

from calls import LOOPBACK, await_listening, free_port, gearman
from chart import draw_bars
from farm import BUILD, HALTER, PROGRAMS, Farm, Shell, stdout_of
from figures import Report, check_ids, timed
from processes import cpu_time, proportional_size, stop, with_descendants

SLOTS = 2
REPETITIONS = 5
SINGLE_TASKS = 40
REST = 2  # seconds
DRIVERS = Path(__file__).with_name("drivers.py")


@dataclass
class Contender:
    """`run` has that many tasks echo their numbers, and gives the lines that they printed."""

    run: Callable[[int], list[bytes]]
    residents: Sequence[int] = ()  # the processes that stay between jobs, without a client


@contextmanager
def command(*words: str) -> Iterator[Contender]:
    def run(tasks: int) -> list[bytes]:
        ids = b"".join(b"%d\n" % task for task in range(tasks))
        return shell.execute(*words, input=ids).splitlines(keepends=True)

    with Shell() as shell:
        yield Contender(run)


def start(shell: Shell, *words: object, **streams: int) -> Popen[bytes]:
    """Whatever it has to say goes to a log, and it is stopped when the shell closes."""
    with (shell.root / "log").open("ab") as log:
        process = Popen([str(word) for word in words], env=shell.environment, cwd=shell.root,
                        stdin=streams.get("stdin", DEVNULL), stdout=streams.get("stdout", log),
                        stderr=log)
    shell.cleanup.callback(stop, process)
    return process


def start_driver(shell: Shell, *words: object) -> Popen[bytes]:
    """A client that stays connected. For each count that it reads, it runs that many tasks."""
    return start(shell, *words, stdin=PIPE, stdout=PIPE)


def ask(driver: Popen[bytes], tasks: int) -> list[bytes]:
    assert driver.stdin
    driver.stdin.write(b"%d\n" % tasks)
    driver.stdin.flush()
    return [stdout_of(driver).readline() for _ in range(tasks)]


@contextmanager
def halter_command() -> Iterator[Contender]:
    def run(tasks: int) -> list[bytes]:
        printed = farm.execute(HALTER, "run", "--array", f"0-{tasks - 1}", "--", "echo", "{}")
        return printed.splitlines(keepends=True)

    with Farm(SLOTS) as farm:
        yield Contender(run, (farm.coordinator.pid, farm.agent.pid))


@contextmanager
def halter_library() -> Iterator[Contender]:
    with Farm(SLOTS) as farm:
        driver = start_driver(farm, PROGRAMS / "halter_echo")
        yield Contender(partial(ask, driver), (farm.coordinator.pid, farm.agent.pid))


@contextmanager
def dask() -> Iterator[Contender]:
    port = free_port()
    address = f"tcp://{LOOPBACK}:{port}"
    with Shell() as shell:
        scheduler = start(shell, "dask", "scheduler", "--host", LOOPBACK, "--port", port,
                          "--no-dashboard")
        await_listening(scheduler, port)
        worker = start(shell, "dask", "worker", address, "--nthreads", SLOTS, "--no-nanny",
                       "--no-dashboard")
        driver = start_driver(shell, sys.executable, DRIVERS, "dask", address)
        yield Contender(partial(ask, driver), (scheduler.pid, worker.pid))


@contextmanager
def work_queue() -> Iterator[Contender]:
    """Its manager is a library, so the client is one of those that stay."""
    port = free_port()
    with Shell() as shell:
        manager = start_driver(shell, sys.executable, DRIVERS, "work_queue", port)
        await_listening(manager, port)
        worker = start(shell, "work_queue_worker", "--cores", SLOTS, "--workdir", shell.root,
                       LOOPBACK, port)
        yield Contender(partial(ask, manager), (manager.pid, worker.pid))


@contextmanager
def gearman_with_commands() -> Iterator[Contender]:
    with gearman() as (port, residents), Shell() as shell:
        driver = start_driver(shell, PROGRAMS / "gearman_peer", port, "echo")
        yield Contender(partial(ask, driver), residents)


CONTENDERS: dict[str, Callable[[], AbstractContextManager[Contender]]] = {
    "halter run": halter_command,
    "libhalter": halter_library,
    "xargs": partial(command, "xargs", f"-P{SLOTS}", "-n1", "echo"),
    "Gearman": gearman_with_commands,
    "Dask": dask,
    "Work Queue": work_queue,
    "GNU parallel": partial(command, "parallel", f"-j{SLOTS}", "echo"),
}
OURS = ("halter run", "libhalter")


@dataclass
class Samples:
    rates: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    idle_sizes: list[float] = field(default_factory=list)
    idle_shares: list[float] = field(default_factory=list)  # of a core


def take_turn(contender: Contender, tasks: int, samples: Samples) -> None:
    def time_run(count: int) -> float:
        seconds, lines = timed(lambda: contender.run(count))
        check_ids(lines, count)
        return seconds

    time_run(2 * SLOTS)  # by when its workers have joined
    samples.latencies += [time_run(1) for _ in range(SINGLE_TASKS)]
    samples.rates.append(tasks / time_run(tasks))
    if contender.residents:
        time.sleep(REST)
        pids = with_descendants(contender.residents)
        used = cpu_time(*pids)
        time.sleep(REST)
        samples.idle_shares.append((cpu_time(*pids) - used) / REST)
        samples.idle_sizes.append(sum(map(proportional_size, pids)))


def compare(report: Report, tasks: int) -> None:
    samples: dict[str, Samples] = defaultdict(Samples)
    names = list(CONTENDERS)
    for _ in range(REPETITIONS):
        for name in names:
            # Each is started for its turn, since some use the CPU while they idle.
            with CONTENDERS[name]() as contender:
                take_turn(contender, tasks, samples[name])
        names.reverse()

    for name, each in samples.items():
        print(f"  {name}")
        report.figure("  throughput", each.rates, "tasks/s")
        report.figure("  time against xargs",
                      [theirs / its for theirs, its in zip(samples["xargs"].rates, each.rates)],
                      "times")
        report.figure("  one task", each.latencies, "ms")
        if each.idle_sizes:
            report.figure("  idle memory (PSS)", each.idle_sizes, "MB")
            report.figure("  idle use of a core", each.idle_shares, "%")
    best = max(median(each.rates) for name, each in samples.items() if name not in OURS)
    report.at_least("throughput against the best peer's",
                    median(samples["halter run"].rates) / best, 1, "times")

    chart = BUILD / "peers.png"
    draw_bars(chart, OURS, [
        ("Throughput (more is better)", "tasks/s",
         {name: each.rates for name, each in samples.items()}),
        ("One task", "ms", {name: each.latencies for name, each in samples.items()}),
        ("Idle memory", "MB", {name: each.idle_sizes for name, each in samples.items()})])
    print(f"  The chart is in {chart}")
