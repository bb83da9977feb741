"""What the tests of the group debugger share."""

import itertools
import re
import signal
import subprocess

from debugging import commands
from sources import line_marked

# So that a loaded machine is not taken for a task that is blocked.
PATIENT = "set patience 60s"


def line_of(mark, source="group_subject.c"):
    return line_marked(mark, source)


def functions_in(tree):
    """Those of a backtrace that have a source line, whatever words its paths hold."""
    return re.findall(r"^\[\S+\][ |]+(\S+) at ", tree, re.MULTILINE)


def members(ids):
    ranges = [[int(end) for end in part.split("-")] for part in ids.split(",")]
    return {task for ends in ranges for task in range(ends[0], ends[-1] + 1)}


def who_said(start, printed):
    """The tasks with such a line. Passes of a tracepoint that are far apart are not merged."""
    labels = re.findall(rf"^\[(\S+)\] {re.escape(start)}", printed, re.MULTILINE)
    return sorted(task for label in labels for task in members(label))


def batch(farm, *args, script=(), **options):
    """The lines that `halter debug --batch` prints, on both of its streams."""
    return farm.halter("debug", "--batch", *commands(PATIENT, *script), *args,
                       stderr=subprocess.STDOUT, **options).out


class Group:
    """A `halter debug` that takes commands as the test goes along."""

    def __init__(self, farm, *args):
        self.process = farm.spawn_halter("debug", *args, stdin=subprocess.PIPE,
                                         stderr=subprocess.STDOUT)
        self._marks = itertools.count()
        self._seen = 0
        self.opening = self.do(PATIENT)

    def send(self, *lines):
        self.process.write("".join(line + "\n" for line in lines))

    def do(self, *lines):
        """What has been printed from the last call until these are done."""
        mark = f"<done {next(self._marks)}>\n"
        self.send(*lines, f"echo {mark}"[:-1])
        self.process.wait_for_output(mark)
        printed = self.process.out[self._seen:].partition(mark)[0]
        self._seen += len(printed) + len(mark)
        return printed

    def interrupt(self):
        self.process.signal(signal.SIGINT)

    def quit(self, status=0, command="quit"):
        self.send(command)
        return self.process.wait(status).out[self._seen:]
