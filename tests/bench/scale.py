"""How a farm holds up with many tasks, and with many agents."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Event
from statistics import median
from subprocess import Popen

from farm import HALTER, PROGRAMS, Farm, stdout_of
from figures import MB, Report, check, check_ids, interleave, timed
from processes import cpu_time, memory
from speed import REPETITIONS, time_xargs_echo

STATUS_INTERVAL = 0.25
TASKS_PER_AGENT = 10
FEW_AGENTS = 10


@dataclass
class Acceptance:
    seconds: float
    memory_added: int
    disk_added: int


def accept_array(tasks: int) -> Acceptance:
    with Farm() as farm:
        farm.halter("run", "--", "true")
        resident, stored = memory(farm.coordinator.pid, "VmRSS"), farm.disk_usage()
        seconds, job = timed(
            lambda: int(farm.halter("submit", "--array", f"0-{tasks - 1}", "--", "sleep", "60")))
        check(sum(farm.json("status", job)["counts"].values()) == tasks, "tasks are missing")
        return Acceptance(seconds, memory(farm.coordinator.pid, "VmHWM") - resident,
                          farm.disk_usage() - stored)


def array(report: Report, tasks: int) -> None:
    large, small = interleave(REPETITIONS, lambda: accept_array(tasks), lambda: accept_array(1))
    seconds = [each.seconds for each in large]
    report.compare("halter submit", seconds, "one task", [each.seconds for each in small], "ms")
    report.at_most("time to accept", median(seconds), 0.1, "ms")
    report.at_most("memory added", max(each.memory_added for each in large), 10 * MB, "MB")
    report.at_most("disk added", max(each.disk_added for each in large), 10 * MB, "MB")


def time_status(farm: Farm) -> float:
    return timed(lambda: farm.halter("status", "last"))[0]


def watch_status(farm: Farm, done: Event, results: Connection) -> None:
    times = [time_status(farm)]
    while not done.wait(STATUS_INTERVAL):
        times.append(time_status(farm))
    results.send(times)


@dataclass
class Tenths:
    speeds: list[float]
    coordinator_shares: list[float]  # of a core
    status_times: list[float]


def run_in_tenths(farm: Farm, tasks: int) -> Tenths:
    tenth = tasks // 10
    check(tenth > 0, "there must be at least ten tasks")
    lines = []
    marks = [(time.perf_counter(), cpu_time(farm.coordinator.pid))]
    # A thread would wait its turn for the interpreter, and count that against `status`.
    forking = multiprocessing.get_context("fork")
    done = forking.Event()
    receiver, sender = forking.Pipe(duplex=False)
    watcher = forking.Process(target=watch_status, args=(farm, done, sender))
    with farm.reading(HALTER, "run", "--array", f"0-{tasks - 1}", "--", "echo", "{}") as run:
        lines.append(stdout_of(run).readline())
        watcher.start()
        sender.close()
        try:
            for line in stdout_of(run):
                lines.append(line)
                if len(lines) % tenth == 0:
                    marks.append((time.perf_counter(), cpu_time(farm.coordinator.pid)))
        finally:
            done.set()
    status_times = receiver.recv()
    watcher.join()
    check_ids(lines, tasks)
    spans = [(end[0] - start[0], end[1] - start[1]) for start, end in zip(marks, marks[1:])]
    return Tenths([tenth / seconds for seconds, _ in spans],
                  [cpu / seconds for seconds, cpu in spans], status_times)


def million(report: Report, tasks: int) -> None:
    sample = min(tasks, 10_000)
    with Farm() as farm, Farm() as fresh:
        for each in (farm, fresh):
            each.halter("run", "--", "true")
        idle_status = [time_status(farm) for _ in range(20)]
        xargs = [sample / time_xargs_echo(farm, sample)]
        run = run_in_tenths(farm, tasks)
        peak, stored = memory(farm.coordinator.pid, "VmHWM"), farm.disk_usage()
        xargs.append(sample / time_xargs_echo(farm, sample))
        restarts, fresh_restarts = interleave(3, farm.time_restart, fresh.time_restart)
        check(farm.json("status", "last")["counts"]["succeeded"] == tasks, "results were lost")

    tenths, status = run.speeds, run.status_times
    report.compare("each tenth of the job", tenths, "xargs, before and after", xargs, "tasks/s")
    report.at_least("last tenth against first", tenths[-1] / tenths[0], 0.9, "%")
    report.figure("coordinator's use of a core, first tenth", run.coordinator_shares[:1], "%")
    report.figure("coordinator's use of a core, last tenth", run.coordinator_shares[-1:], "%")
    report.figure("the farm's folder", [stored], "MB")
    report.at_most("coordinator's peak memory", peak, 100 * MB, "MB")
    report.compare("halter status, meanwhile", status, "on an idle farm", idle_status, "ms")
    report.at_most("slowest status", max(status), 0.05, "ms")
    report.compare("restart after kill -9", restarts, "with one task stored", fresh_restarts, "ms")
    report.at_most("slowest restart", max(restarts), 1, "s")


@dataclass
class SimulatedAgents:
    farm: Farm
    count: int
    simulator: Popen[bytes]

    def keep_busy(self) -> float:
        """Runs the one job that they expect. Returns the share of their time that they worked."""
        tasks = self.count * TASKS_PER_AGENT
        with self.farm.reading(HALTER, "run", f"--array=0-{tasks - 1}", "--", "echo", "{}") as run:
            # The simulator gives up when it is stuck, which `run` does not.
            with ThreadPoolExecutor() as pool:
                output = pool.submit(stdout_of(run).readlines)
                share = stdout_of(self.simulator).read()
                if not share:
                    run.kill()
            check_ids(output.result(), tasks)
        return float(share)


@contextmanager
def simulated_agents(farm: Farm, count: int) -> Iterator[SimulatedAgents]:
    with farm.reading(PROGRAMS / "simulated_agents", farm.dir / "agent.access", count,
                      count * TASKS_PER_AGENT) as simulator:
        check(stdout_of(simulator).readline() == b"ready\n", "the agents did not join")
        check(len(farm.json("agents")) == count, "the farm does not list every agent")
        yield SimulatedAgents(farm, count, simulator)


def keep_busy(count: int) -> tuple[float, int]:
    """The share of their time that the agents worked, and the coordinator's peak memory."""
    with Farm(slots=0) as farm, simulated_agents(farm, count) as simulated:
        return simulated.keep_busy(), memory(farm.coordinator.pid, "VmHWM")


def agents(report: Report, count: int) -> None:
    many, few = interleave(3, lambda: keep_busy(count), lambda: keep_busy(FEW_AGENTS))
    shares = [share for share, _ in many]
    report.compare("time spent on tasks", shares, f"{FEW_AGENTS} agents",
                   [share for share, _ in few], "%")
    report.figure("coordinator's peak memory", [peak for _, peak in many], "MB")
    report.at_least("agents kept busy", median(shares), 0.95, "%")
