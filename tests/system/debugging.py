"""What the tests of debugging share. They all use the real gdb, on programs/debuggee.c."""

import itertools
import signal
import socket
import subprocess

from harness import TIMEOUT, process_state, wait_for

OUTPUT = b"start\ntotal 6\n"

# Reading the C library's own debug information would take most of each test's time.
QUICK = "set debug-file-directory"
GDB = ["gdb", "-nx", "-q", "-iex", QUICK]


def commands(*lines):
    return [word for line in lines for word in ("-ex", line)]


def run_gdb(farm, target, *lines, **options):
    """What a stock gdb prints, on both of its streams."""
    return farm.execute(*GDB, "--batch", *commands(f"target remote {target}", *lines),
                        stderr=subprocess.STDOUT, **options).out


def quicken(farm):
    """Gives the gdb that `halter debug` runs the same setting."""
    with open(f"{farm.env['HOME']}/.gdbinit", "w") as settings:
        settings.write(QUICK + "\n")


def debug(farm, task, *lines, options=(), **more):
    """What `halter debug --batch` prints, on both of its streams."""
    quicken(farm)
    return farm.halter("debug", task, *options, "--batch", *commands(*lines),
                       stderr=subprocess.STDOUT, **more).out


class Prompt:
    """A gdb, or `halter debug`, that takes commands as the test goes along."""

    def __init__(self, farm, *args):
        self.process = farm.spawn(*args, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
        self._marks = itertools.count()

    def send(self, *lines):
        self.process.write("".join(line + "\n" for line in lines))

    def do(self, *lines):
        """Waits until gdb has done them, and returns all that it has printed so far."""
        mark = f"<done {next(self._marks)}>"
        self.send(*lines, f"echo {mark}\\n")
        self.process.wait_for_output(mark)
        return self.process.out

    def interrupt(self):
        self.process.signal(signal.SIGINT)


class Halted:
    """A task that has been submitted, and has halted."""

    def __init__(self, farm, *command, options=("--debug",)):
        self.farm = farm
        self.job = farm.submit(*options, "--", *command)
        self.name = f"{self.job}.0"
        row = farm.wait_for_state(self.job, "halted")
        self.pid = row["pid"]
        self.agent = row["agent"]
        self.address = row["debug"]["address"]

    @property
    def row(self):
        return self.farm.task(self.job)

    def gdb(self, *lines, **options):
        return run_gdb(self.farm, self.address, *lines, **options)

    def debug(self, *lines, **options):
        return debug(self.farm, self.name, *lines, **options)

    def prompt(self, *settings, target=None):
        prompt = Prompt(self.farm, *GDB)
        prompt.do(*settings, f"target remote {target or self.address}")
        return prompt

    def connect(self):
        return connect(self.address)

    def wait_until_spinning(self):
        wait_for(self.farm.path("spinning").exists)

    def end_spinning(self):
        self.farm.path("go").touch()

    def wait_until_halted_again(self):
        wait_for(lambda: self.row["debug"] == {"address": self.address, "attached": False})
        assert self.row["state"] == "halted"
        wait_for(lambda: process_state(self.pid) == "T")

    def check_result(self):
        """Its output and exit code are its own, from its one attempt."""
        self.end_spinning()
        self.farm.halter("wait", self.job, status=7)
        assert self.farm.output(self.name) == OUTPUT
        assert self.farm.output(self.name, "--stderr") == b""
        assert self.row["attempts"] == 1

    def release_and_check_result(self):
        self.farm.halter("release", self.name)
        self.check_result()


def connect(address):
    host, _, port = address.rpartition(":")
    return socket.create_connection((host.strip("[]"), int(port)), TIMEOUT)


def read_to_end(connection):
    received = b""
    try:
        while chunk := connection.recv(1 << 16):
            received += chunk
    except ConnectionResetError:
        pass
    return received


def packet(payload):
    return b"$%s#%02x" % (payload, sum(payload) % 256)


def shows_no_signal_of_halters(text):
    return "SIGSTOP" not in text and "SIGCONT" not in text
