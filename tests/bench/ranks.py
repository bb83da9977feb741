"""MPI programs under Halter and under their own mpiexec."""

from collections.abc import Callable
from pathlib import Path

from farm import HALTER, Farm
from figures import Report, check, interleave, timed

LAUNCHERS = {
    "openmpi": ("mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"),
    "mpich": ("mpiexec.mpich",),
}


def compare(farm: Farm, mpi: str, ranks: int, repetitions: int,
            measure: Callable[..., float]) -> tuple[list[float], list[float]]:
    program = farm.root / mpi
    farm.execute(f"mpicc.{mpi}", "-O2", "-o", program, Path(__file__).with_name("ping_pong.c"))
    return interleave(
        repetitions,
        lambda: measure(HALTER, "run", "--mpi", ranks, "--oversubscribe", "--", program),
        lambda: measure(*LAUNCHERS[mpi], "-n", ranks, program))


def measure_start(report: Report, farm: Farm, mpi: str, most: int) -> None:
    def start_to_exit(*command: object) -> float:
        seconds, printed = timed(lambda: farm.execute(*command))
        check(float(printed) == sum(range(ranks)), "the ranks did not all take part")
        return seconds

    for ranks in sorted({4, most}):
        ours, theirs = compare(farm, mpi, ranks, 9 if ranks <= 4 else 3, start_to_exit)
        ratio = report.compare(f"{mpi}, {ranks} ranks", ours, "mpiexec", theirs, "ms")
        report.at_most("time against mpiexec", ratio, 1, "times")


def measure_latency(report: Report, farm: Farm, mpi: str, count: int) -> None:
    ours, theirs = compare(farm, mpi, 2, 9, lambda *command: float(farm.execute(*command, count)))
    ratio = report.compare(f"{mpi}, one way", ours, "mpiexec", theirs, "ns")
    report.at_most("latency against mpiexec", ratio, 1.05, "times")


def start(report: Report, farm: Farm, most: int) -> None:
    for mpi in LAUNCHERS:
        measure_start(report, farm, mpi, most)


def latency(report: Report, farm: Farm, count: int) -> None:
    for mpi in LAUNCHERS:
        measure_latency(report, farm, mpi, count)
