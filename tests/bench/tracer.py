"""What --trace costs."""

import json
import re
import shutil
from pathlib import Path
from statistics import median

from farm import HALTER, Farm
from figures import Report, check, interleave, timed

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def count_calls(farm: Farm, function: str) -> int:
    calls = json.loads(farm.execute(HALTER, "report", "last", "--format=json"))["mpi"]["calls"]
    return int(calls[function]["count"])


def call(report: Report, farm: Farm, messages: int) -> None:
    program = farm.root / "soliloquy"
    theirs = farm.root / "eztrace"
    farm.execute("mpicc.openmpi", "-O2", "-o", program, Path(__file__).with_name("soliloquy.c"))

    def added_by(*how: object) -> float:
        plain, traced = (
            float(farm.execute(HALTER, "run", "--mpi=1", *words, program, messages).split()[-1])
            for words in (["--"], how))
        return traced - plain

    def by_halter() -> float:
        seconds = added_by("--trace", "--")
        check(count_calls(farm, "MPI_Send") == messages, "the trace lacks calls")
        return seconds

    def by_eztrace() -> float:
        seconds = added_by("--", "sh", "-c", 'exec eztrace "$@" 2>/dev/null', "-",
                           "-t", "openmpi", "-o", theirs)
        size = sum(path.stat().st_size for path in theirs.rglob("*.evt"))
        check(size > 3 * messages, "EZTrace's trace lacks calls")
        shutil.rmtree(theirs)
        return seconds

    ours, baseline = interleave(7, by_halter, by_eztrace)
    ratio = report.compare("added to each call", ours, "EZTrace", baseline, "ns")
    report.at_most("cost against EZTrace", ratio, 0.5, "times")


def lammps(report: Report, farm: Farm, steps: int) -> None:
    script = farm.root / "in.melt"
    script.write_text(re.sub(r"(?m)^run\s.*", f"run {steps}", MELT.read_text()))

    def run(*options: str) -> float:
        seconds, printed = timed(lambda: farm.execute(
            HALTER, "run", "--mpi=2", *options, "--", "lmp", "-log", "none", "-in", script))
        check(f"on 2 procs for {steps} steps".encode() in printed, "LAMMPS did not finish")
        check(not options or count_calls(farm, "MPI_Send") > steps, "the trace lacks calls")
        return seconds

    traced, plain = interleave(9, lambda: run("--trace"), run)
    report.compare("traced", traced, "untraced", plain, "s")
    slowing = median(one / other for one, other in zip(traced, plain)) - 1
    report.at_most("slowed by", slowing, 0.03, "%")
