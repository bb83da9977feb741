"""What each kind of work costs the coordinator, and so how much of it one coordinator can take."""

import time
from collections.abc import Callable

from farm import HALTER, PROGRAMS, Farm
from figures import MB, Report
from processes import memory, thread_times
from scale import TASKS_PER_AGENT, SimulatedAgents, simulated_agents
from speed import time_halter_echo

COMMANDS = 10_000
CALLS = 500_000
MEGABYTES = 500
REST = 10  # seconds, which is two pings of each agent


def cost(farm: Farm, work: Callable[[], object]) -> tuple[float, float]:
    """The CPU time of all the coordinator's threads, and of the busiest, which sets the limit."""
    before = thread_times(farm.coordinator.pid)
    work()
    spent = [seconds - before.get(thread, 0)
             for thread, seconds in thread_times(farm.coordinator.pid).items()]
    return sum(spent), max(spent)


def weigh_tasks(report: Report, name: str, farm: Farm, tasks: int,
                work: Callable[[], object]) -> None:
    stored = farm.disk_usage()
    total, busiest = cost(farm, work)
    report.figure(f"{name}: CPU time", [total / tasks], "µs")
    report.figure("  disk", [(farm.disk_usage() - stored) / tasks], "bytes")
    report.figure("  a thread is full at", [tasks / busiest], "tasks/s")


def weigh_agents(report: Report, farm: Farm, agents: SimulatedAgents, empty_size: int) -> None:
    total, busiest = cost(farm, lambda: time.sleep(REST))
    size = memory(farm.coordinator.pid, "VmRSS") - empty_size
    report.figure("an idle agent: CPU time in a second", [total / REST / agents.count], "µs")
    report.figure("  memory", [size / agents.count], "kB")
    report.figure("  a thread is full at", [agents.count * REST / busiest], "agents")


def weigh_output(report: Report, farm: Farm) -> None:
    total, busiest = cost(farm, lambda: farm.execute(
        "sh", "-c", '"$@" >/dev/null', "-", HALTER, "run", "--", "head", f"-c{MEGABYTES}MB",
        "/dev/zero"))
    report.figure("a MB of output, stored and shown: CPU time", [total / MEGABYTES], "ms")
    report.figure("  a thread is full at", [MEGABYTES * MB / busiest], "MB/s")


def coordinator(report: Report, count: int) -> None:
    with Farm() as farm:
        time_halter_echo(farm, COMMANDS)  # so that the store's journal has its full size
        weigh_tasks(report, "a quick command", farm, COMMANDS,
                    lambda: time_halter_echo(farm, COMMANDS))
        weigh_tasks(report, "a call", farm, CALLS,
                    lambda: farm.execute(PROGRAMS / "empty_calls", CALLS))
        weigh_output(report, farm)
    with Farm(slots=0) as farm:
        empty_size = memory(farm.coordinator.pid, "VmRSS")
        with simulated_agents(farm, count) as agents:
            weigh_agents(report, farm, agents, empty_size)
            weigh_tasks(report, "a long task", farm, count * TASKS_PER_AGENT, agents.keep_busy)
