"""Tasks whose starts a test can count, and whose end it decides."""

import json

from harness import children, process_state, wait_for

# Shell fragments. Tasks run in the test's working directory.
COUNT_START = 'echo "$HALTER_TASK" >> starts'
AWAIT_GO = "until [ -e go ]; do sleep 0.05; done"


def script(*lines):
    """The end of a command line that runs these in sh."""
    return ["--", "sh", "-c", "\n".join(lines)]


def task_file(farm, tasks):
    """The options that submit these dictionaries, a task each."""
    farm.path("tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    return ["--from", "tasks.jsonl"]


def starts(farm):
    """The id of each task that has run COUNT_START, once for each time, in order of id."""
    path = farm.path("starts")
    return sorted(map(int, path.read_text().split())) if path.exists() else []


def wait_for_starts(farm, count):
    wait_for(lambda: len(starts(farm)) >= count, f"{count} tasks to start")


def go(farm):
    farm.path("go").touch()


def numbers(first, last):
    """What `seq first last` prints."""
    return "".join(f"{number}\n" for number in range(first, last + 1)).encode()


def is_frozen(pid):
    """A shell that is caught in vfork cannot stop, but waits for its child, which has."""
    state = process_state(pid)
    return state in ("T", "t") or state == "D" and any(map(is_frozen, children(pid)))


def wait_until_frozen(pid):
    wait_for(lambda: is_frozen(pid), f"process {pid} to be frozen")


def notes(farm, job):
    return "\n".join(farm.status(job)["notes"])
