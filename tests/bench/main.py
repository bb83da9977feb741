"""Runs the benchmarks on the build in $HALTER_BUILD. docs/performance.md gives their methods."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

import analysing
import attach
import calls
import capacity
import checking
import dashboard
import files
import group
import history
import lightness
import lists
import peers
import pictures
import profiling
import ranks
import scale
import schedules
import speed
import tracer
import trouble
import watching
from farm import Farm
from figures import Report, WrongResult

Measure = Callable[[Report, int], None]


@dataclass
class Benchmark:
    measure: Measure
    size: int
    title: str
    by_default: bool = True
    isolated: bool = False  # in a network namespace, for those that listen on every interface


def with_farm(measure: Callable[[Report, Farm, int], None]) -> Measure:
    def measure_there(report: Report, size: int) -> None:
        with Farm() as farm:
            measure(report, farm, size)
    return measure_there


BENCHMARKS = {
    "peers": Benchmark(peers.compare, 4_000, "{:,} echo tasks on 2 slots, under six tools",
                       isolated=True),
    "echo": Benchmark(speed.echo, 10_000, "{:,} echo tasks on 2 slots"),
    "latency": Benchmark(speed.latency, 1_000, "one task at a time from C, {:,} times"),
    "start": Benchmark(lightness.start, 300, "`halter run -- true`, {:,} times and from cold"),
    "idle": Benchmark(lightness.idle, 20, "a farm that rests for {:,} s after its work"),
    "calls": Benchmark(calls.empty, 200_000, "{:,} empty function calls on 2 slots"),
    "output": Benchmark(speed.output, 500, "one task that prints {:,} MB"),
    "files": Benchmark(files.round_trip, 500, "a folder of {:,} MB, to a task and back"),
    "slow-disk": Benchmark(speed.slow_disk, 10_000, "{:,} echo tasks on a slow disk"),
    "array": Benchmark(scale.array, 10_000_000, "submitting an array of {:,} tasks"),
    "lines": Benchmark(lists.lines, 1_000_000, "submitting a list of {:,} lines"),
    "agents": Benchmark(scale.agents, 2_000, "{:,} simulated agents"),
    "capacity": Benchmark(capacity.coordinator, 2_000, "the coordinator's costs, with {:,} agents"),
    "watch": Benchmark(watching.overhead, 4_000, "{:,} of the shortest task, watched"),
    "crashes": Benchmark(trouble.crashes, 1_000, "{:,} tasks that crash"),
    "stacks": Benchmark(trouble.stacks, 256, "the stacks of {:,} tasks"),
    "attach": Benchmark(attach.to_main, 7, "gdb at main, {:,} times near and far"),
    "group": Benchmark(group.many, 512, "debugging {:,} processes on 4 agents as one"),
    "group-large": Benchmark(group.more, 1024, "debugging {:,} processes, without a baseline",
                             by_default=False),
    "graph": Benchmark(schedules.graph, 100_000, "a graph of {:,} tasks"),
    "mix": Benchmark(schedules.mix, 2_000, "{:,} tasks of 1 ms and 2 s on 4 agents"),
    "schedule": Benchmark(history.schedule, 1_000_000, "the report of a job of {:,} calls"),
    "memcheck": Benchmark(checking.memcheck, 50_000, "checking the heap over {:,} rows"),
    "mpi-start": Benchmark(with_farm(ranks.start), 64, "starting 4 and {:,} MPI ranks",
                           isolated=True),
    "mpi-latency": Benchmark(with_farm(ranks.latency), 300_000, "{:,} MPI round trips",
                             isolated=True),
    "trace-call": Benchmark(with_farm(tracer.call), 300_000,
                            "tracing {:,} messages, against EZTrace", isolated=True),
    "trace-lammps": Benchmark(with_farm(tracer.lammps), 2_000, "tracing {:,} steps of LAMMPS",
                              isolated=True),
    "analysis": Benchmark(analysing.large, 10_000_000, "a report on a trace of {:,} calls"),
    "dashboard": Benchmark(dashboard.pages, 1_000_000, "pages of a job of {:,} finished tasks"),
    "profile-lammps": Benchmark(with_farm(profiling.lammps), 4_000,
                                "profiling {:,} steps of LAMMPS", isolated=True),
    "profile-split": Benchmark(profiling.split, 300, "a 70/30 split, {:,} times in 3 s"),
    "draw-tasks": Benchmark(pictures.of_tasks, 1_000_000, "drawing a job of {:,} tasks"),
    "draw-trace": Benchmark(pictures.of_trace, 10_000_000, "drawing {:,} MPI calls of 256 ranks"),
    "million": Benchmark(scale.million, 1_000_000, "a job of {:,} real tasks", by_default=False),
}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(
        f"  {name:<16}{each.title.format(each.size)}{'' if each.by_default else ' (only if named)'}"
        for name, each in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Exits 1 if a target is missed or a result is wrong.",
        epilog=f"benchmarks:\n{listing}")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--size", type=int, metavar="N",
                        help="in place of the number in one benchmark's title, to try it out")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark '{name}' (choose from {', '.join(BENCHMARKS)})")
    if arguments.size is not None and (len(arguments.names) != 1 or arguments.size < 1):
        parser.error("--size takes a positive number, and the name of one benchmark")
    return arguments


def run_here(benchmark: Benchmark, size: int) -> int:
    """Returns how many targets were missed, or 1 for a wrong result."""
    report = Report()
    try:
        benchmark.measure(report, size)
    except WrongResult as wrong:
        print(f"  FAILED: {wrong}")
        report.missed += 1
    return report.missed


def run_isolated(name: str, size: int) -> int:
    return abs(subprocess.call(
        ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-",
         sys.executable, __file__, "--isolated", name, "--size", str(size)]))


def main() -> int:
    arguments = parse_arguments()
    if arguments.isolated:
        return run_here(BENCHMARKS[arguments.names[0]], arguments.size)
    # With more cores, the farm's own work would run beside the tasks and look free.
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    print(f"On {len(cores)} cores, with a load average of {os.getloadavg()[0]:.1f} beforehand")

    missed = 0
    for name in arguments.names or [name for name in BENCHMARKS if BENCHMARKS[name].by_default]:
        benchmark = BENCHMARKS[name]
        size = arguments.size or benchmark.size
        trial = "" if size == benchmark.size else f" (the targets are for {benchmark.size:,})"
        print(f"\n{name}: {benchmark.title.format(size)}{trial}", flush=True)
        missed += run_isolated(name, size) if benchmark.isolated else run_here(benchmark, size)
    print(f"\n{missed} missed or failed" if missed else "\nEvery target was met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
