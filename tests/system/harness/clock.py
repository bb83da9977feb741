"""Time that passes when the test says so, however fast or slow the machine is."""

import ctypes
import mmap
import shlex
import time
from contextlib import contextmanager

from .waiting import wait_for

MINUTE = 60
HOUR = 60 * MINUTE
NEVER = 2**63 - 1


class Clock:
    """A clock of the programs in `names`, for those of their processes that are started with `env`.

    A process that is asleep notices a change when it next wakes. A keeper does so twice a second.
    """

    def __init__(self, farm, program, *names, kind=time.CLOCK_BOOTTIME):
        path = farm.root / ",".join(["clock", *names, ""])
        path.write_bytes(bytes(24))
        with open(path, "r+b") as file:
            self._dial = (ctypes.c_int64 * 3).from_buffer(mmap.mmap(file.fileno(), 0))
        self._dial[:] = kind, 0, NEVER
        self.env = {**farm.preloading(program("false_clock", "-shared", "-fPIC")),
                    "FALSE_CLOCK": path}

    @property
    def export(self):
        """`env` as a line of a script."""
        return shlex.join(["export", *(f"{name}={value}" for name, value in self.env.items())])

    def skip(self, seconds):
        self._dial[1] += int(seconds * 1e9)
        if self._dial[2] != NEVER:
            self._dial[2] += int(seconds * 1e9)

    def stop(self):
        kind, offset, ceiling = self._dial
        self._dial[2] = min(time.clock_gettime_ns(kind) + offset, ceiling)

    def start(self):
        """From where it stopped."""
        kind, offset, ceiling = self._dial
        self._dial[1] = min(ceiling - time.clock_gettime_ns(kind), offset)
        self._dial[2] = NEVER

    @contextmanager
    def running(self):
        self.start()
        yield
        self.stop()


class TimeLimit:
    """A --timeout that no task reaches until the test is ready."""

    seconds = 10 * MINUTE
    option = ("--timeout", seconds)

    def __init__(self, farm, clock):
        self._farm = farm
        self.clock = clock

    def coordinator(self, host=None):
        """Its leases outlast whatever the keepers skip."""
        return (host or self._farm).coordinator("--lease", "1d")

    def agent(self, **options):
        return self._farm.agent(env=self.clock.env, **options)

    def start(self, **options):
        return self.coordinator(), self.agent(**options)

    def outlast(self):
        """For tasks whose limit should be paused."""
        self.clock.skip(2 * self.seconds)

    def run_out(self, tasks, host=None):
        """Brings the first of them almost to its limit. The rest is left to real time, so that the
        graces which follow are whole."""
        farm = host or self._farm

        def all_running():
            rows = farm.tasks(tasks)
            return all(row["state"] == "running" for row in rows) and rows
        rows = wait_for(all_running, f"{tasks} to be running")
        if len(rows) > 1:
            farm.halter("stacks", tasks)  # it follows the order to start a gang's clocks
        self.clock.skip(self.seconds - (time.time() - min(row["start_time"] for row in rows)))
