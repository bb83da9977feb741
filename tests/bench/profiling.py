"""What it costs LAMMPS to be profiled, and how closely a profile measures a known split."""

import json
import re
from pathlib import Path

from farm import HALTER, Farm
from figures import Report, check, interleave, timed

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
SUBJECT = Path(__file__).parents[1] / "system/programs/profile_subject.c"


def own_percentages(farm: Farm) -> dict[str, float]:
    profile = json.loads(farm.halter("report", "last", "--format", "json"))["profile"]
    return {row["function"]: row["self_percent"] for row in profile["functions"]}


def split(report: Report, rounds: int) -> None:
    with Farm() as farm:
        subject = farm.root / "subject"
        farm.execute("gcc", "-O2", "-g", "-pthread", "-o", subject, SUBJECT)
        errors = []
        for _ in range(5):
            printed = farm.halter("run", "--profile", "--", subject, "split", 3, rounds)
            heavy, light = map(float, printed.split())
            errors.append(abs(own_percentages(farm)["heavy"] / 100 - heavy / (heavy + light)))
    report.figure("error in the heavy function's share", errors, "%")
    report.at_most("the greatest error", max(errors), 0.03, "%")


def lammps(report: Report, farm: Farm, steps: int) -> None:
    script = farm.root / "in.melt"
    script.write_text(re.sub(r"^run\s.*", f"run {steps}", MELT.read_text(), flags=re.MULTILINE))
    results = set()

    def run(*options: str) -> float:
        seconds, printed = timed(lambda: farm.execute(
            HALTER, "run", "--mpi", 2, *options, "--", "lmp", "-in", script, "-log", "none"))
        results.add(printed[printed.index(b"Step "):printed.index(b"Loop time")])
        if options:
            hottest = next(name for name in own_percentages(farm) if not name.startswith("MPI_"))
            check("PairLJCut::compute" in hottest, f"the profile puts {hottest} first")
        return seconds

    profiled, bare = interleave(9, lambda: run("--profile"), run)
    check(len(results) == 1, "LAMMPS computed something else when it was profiled")
    ratio = report.compare("with --profile, start to exit", profiled, "without", bare, "s")
    report.at_most("time against unprofiled", ratio, 1.03, "times")
