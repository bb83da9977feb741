"""How quickly a farm says what is wrong with many tasks."""

import subprocess
import time
from functools import partial
from statistics import median
from typing import Any

from farm import HALTER, PROGRAMS, Farm
from figures import Report, check, interleave, timed
from processes import PATIENCE

TROUBLED = PROGRAMS / "troubled"


def time_crashes(tasks: int, *options: str) -> tuple[float, Any]:
    """On a new farm, so that no name is known beforehand."""
    def crash_and_group() -> Any:
        farm.halter("submit", "--array", f"0-{tasks - 1}", *options, "--", TROUBLED, "crash", "{}")
        subprocess.run([HALTER, "wait", "last"], env=farm.environment, capture_output=True)
        return farm.json("crashes", "last")

    with Farm() as farm:
        seconds, groups = timed(crash_and_group)
    check([group["tasks"] for group in groups]
          == [",".join(map(str, range(first, tasks, 2))) for first in (0, 1)],
          "the even tasks and the odd are not the two groups")
    return seconds, groups


def crashes(report: Report, tasks: int) -> None:
    def watched() -> float:
        seconds, groups = time_crashes(tasks)
        for group, function in zip(groups, ("write_through_null", "give_up")):
            check(any(frame["function"] == function and frame["line"] for frame in group["frames"]),
                  f"{function} was not named")
        return seconds

    def unwatched() -> float:
        return time_crashes(tasks, "--on-crash", "off")[0]

    named, bare = interleave(3, watched, unwatched)
    report.compare("run, symbolized and grouped", named, "--on-crash off", bare, "s")
    report.at_most("from submission to groups", median(named), 5, "s")


def stacks(report: Report, tasks: int) -> None:
    def look() -> float:
        seconds, tree = timed(partial(farm.json, "stacks", "last"))
        counts = {branch["function"]: branch["count"] for branch in tree["branches"]}
        check((counts.get("straggle"), counts.get("exchange")) == (1, tasks - 1),
              "the tree does not show every task where it is")
        return seconds

    with Farm(slots=tasks) as farm:
        farm.halter("submit", "--array", f"0-{tasks - 1}", "--", TROUBLED, "hang", "{}")
        deadline = time.monotonic() + PATIENCE
        while not all(task["state"] == "running" and task["stdout_size"]
                      for task in farm.json("tasks", "last")):
            check(time.monotonic() < deadline, "the tasks did not all start")
            time.sleep(0.1)
        first = look()
        later, listing = interleave(5, look,
                                    lambda: timed(partial(farm.json, "tasks", "last"))[0])
    report.figure("the first, which starts the symbolizer", [first], "s")
    report.compare("halter stacks", later, "halter tasks", listing, "s")
    report.at_most("the slowest", max(first, *later), 1, "s")
