"""What the tests of the crash watch share. Most run programs/crash_subject.c."""

from sources import line_with

WORDS = b"last words\n"
HOLD = ("--on-crash", "hold")
TRACE = ("--on-crash", "trace")
CORE = ("--on-crash", "core")
BAD_STORE = line_with("the bad store", "crash_subject.c")
SEGV = 128 + 11
ABRT = 128 + 6


def script(text, *args):
    return ["sh", "-c", text, *args]


def diagnosis_of(farm, task):
    [row] = farm.json("explain", task)
    return row["diagnosis"]


def diagnose(farm, *command, status, options=()):
    """Runs a task, and returns its diagnosis, with its stdout added."""
    __tracebackhide__ = True
    result = farm.halter("run", *options, "--", *command, status=status)
    diagnosis = diagnosis_of(farm, "last")
    return diagnosis and {**diagnosis, "stdout": result.stdout}


def own_frames(stack):
    return [frame for frame in stack["frames"] if frame["kind"] == "program"]


def functions(stack):
    return [frame["function"] for frame in own_frames(stack)]


def culprit(diagnosis):
    """The function and line of the innermost frame of the program's own."""
    stack = diagnosis["stacks"][0]
    assert stack["role"] == "faulted"
    frame = own_frames(stack)[0]
    return frame["function"], frame["line"]
