"""What a farm costs when there is next to nothing for it to do."""

import time
from statistics import median

from farm import HALTER, Farm, Shell
from figures import MB, Report, interleave, timed
from processes import children, cpu_time, proportional_size
from speed import time_halter_echo

COLD_STARTS = 21
WORK = 10_000


def time_cold_start() -> float:
    with Shell() as shell:
        shell.cleanup.callback(shell.execute, HALTER, "down")
        return timed(lambda: shell.execute(HALTER, "run", "--", "true"))[0]


def start(report: Report, runs: int) -> None:
    with Farm() as farm:
        def time_true(*prefix: object) -> float:
            return timed(lambda: farm.execute(*prefix, "true"))[0]

        warm, direct = interleave(runs, lambda: time_true(HALTER, "run", "--"), time_true)
    report.compare("on a running farm", warm, "true by itself", direct, "ms")
    report.at_most("time on a running farm", median(warm), 0.015, "ms")
    cold = [time_cold_start() for _ in range(COLD_STARTS)]
    report.compare("with no farm and no folder", cold, "on a running farm", warm, "ms")
    report.at_most("time from cold", median(cold), 0.15, "ms")


def idle(report: Report, seconds: int) -> None:
    with Farm() as farm:
        daemons = {"coordinator": farm.coordinator.pid, "agent": farm.agent.pid}
        fresh = {name: proportional_size(pid) for name, pid in daemons.items()}
        time_halter_echo(farm, WORK)
        time.sleep(1)
        keepers = children(farm.agent.pid)
        everyone = [*daemons.values(), *keepers]
        used = cpu_time(*everyone)
        time.sleep(seconds)
        report.at_most("the farm's use of a core", (cpu_time(*everyone) - used) / seconds, 0.001,
                       "%")
        for name, pid in daemons.items():
            size = proportional_size(pid)
            report.compare(f"the {name}'s PSS", [size], "before any task", [fresh[name]], "MB")
            report.at_most(f"the {name}'s memory", size, 10 * MB, "MB")
        report.figure("a keeper's PSS", [proportional_size(keeper) for keeper in keepers], "MB")
