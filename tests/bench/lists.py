"""What it costs to submit a long list."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from farm import HALTER, Farm
from figures import MB, Report, check, timed
from processes import memory

REPETITIONS = 3


@dataclass
class Submission:
    seconds: float
    plain_seconds: float
    client_memory: int
    coordinator_memory: int


def name_of(line: int) -> str:
    return f"/data/survey/night{line % 365:03}/frame{line:08}.fits"


def store_plainly(lines: Path) -> None:
    with closing(sqlite3.connect(lines.with_suffix(".db"))) as database, lines.open() as file:
        database.execute("CREATE TABLE list (id INTEGER PRIMARY KEY, line TEXT)")
        database.executemany("INSERT INTO list VALUES (?, ?)", enumerate(file))
        database.commit()


def submit(count: int) -> Submission:
    with Farm(slots=0) as farm:
        lines, peak = farm.root / "lines", farm.root / "peak"
        with lines.open("w") as file:
            file.writelines(name_of(line) + "\n" for line in range(count))
        # A child inherits its parent's peak, so time(1) stands between this process and the client.
        seconds, _ = timed(lambda: farm.execute("/usr/bin/time", "-f%M", "-o", peak, HALTER,
                                                "submit", "--each-line", lines, "--", "echo", "{}"))
        check(farm.json("status", "last")["tasks"] == count, "tasks are missing")
        for line in (0, count // 2, count - 1):
            [task] = farm.json("tasks", f"last.{line}")
            check(task["input"] == name_of(line), f"line {line} is wrong")
        return Submission(seconds, timed(lambda: store_plainly(lines))[0],
                          int(peak.read_text()) * 1024, memory(farm.coordinator.pid, "VmHWM"))


def lines(report: Report, count: int) -> None:
    runs = [submit(count) for _ in range(REPETITIONS)]
    ratio = report.compare("halter submit --each-line", [run.seconds for run in runs],
                           "the lines into SQLite", [run.plain_seconds for run in runs], "s")
    report.at_most("ratio", ratio, 3, "times")
    report.at_most("the client's memory", max(run.client_memory for run in runs), 100 * MB, "MB")
    report.at_most("the coordinator's memory", max(run.coordinator_memory for run in runs),
                   100 * MB, "MB")
