"""Commands that have ended, commands that still run, and what /proc says of any process."""

import glob
import json
import os
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL, SIGTERM

from .waiting import TIMEOUT, wait_for

TCP_TABLES = {b"TCP\0": "net/tcp", b"TCPv6\0": "net/tcp6"}


def read_proc(pid, name):
    """Empty if the process has gone, or is not ours to look at."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""


def stat_fields(pid):
    """From the state onwards: state, parent, group, session and so on."""
    return read_proc(pid, "stat").rpartition(b")")[2].decode().split()


def process_state(pid):
    """The kernel's letter, such as "S", or "T" when stopped; None if there is no such process."""
    return next(iter(stat_fields(pid)), None)


def is_alive(pid):
    return process_state(pid) not in (None, "Z", "X")


def program_name(pid):
    return os.path.basename(os.fsdecode(read_proc(pid, "cmdline").partition(b"\0")[0]))


def command_line(pid):
    return read_proc(pid, "cmdline").replace(b"\0", b" ").decode(errors="replace").strip()


def census():
    """Every process, as its id and a number that tells it from a later one with the same id."""
    with os.scandir("/proc") as entries:
        return {(int(entry.name), entry.inode()) for entry in entries if entry.name.isdigit()}


def parents(ignored=frozenset()):
    """The parent of every live process, but for those of an earlier census."""
    found = {pid: stat_fields(pid) for pid, _ in sorted(census() - ignored)}
    return {pid: int(fields[1]) for pid, fields in found.items() if fields and fields[0] != "Z"}


def children(pid):
    return [child for child, parent in parents().items() if parent == pid]


def marked(mark, ignored):
    """The live processes with `mark` in their environment, and their descendants."""
    family = parents(ignored)
    found = [pid for pid in family if mark in read_proc(pid, "environ")]
    for pid in found:
        found += [child for child in family if family[child] == pid and child not in found]
    return found


def tcp_sockets(pid):
    """The process's, as pairs of the table in /proc that lists one and its inode."""
    found = set()
    for link in glob.glob(f"/proc/{pid}/fd/*"):
        with suppress(OSError):  # it is no socket, or has been closed
            protocol = os.getxattr(link, "system.sockprotoname")
            found.add((TCP_TABLES.get(protocol), os.stat(link).st_ino))
    return {(table, inode) for table, inode in found if table}


def is_listening(pid):
    """Whether the process holds a listening TCP socket."""
    sockets = tcp_sockets(pid)
    # To read a table, however empty, takes the kernel milliseconds.
    return any(row[3] == b"0A" and (table, int(row[9])) in sockets
               for table in dict(sockets)
               for row in map(bytes.split, read_proc(pid, table).splitlines()))


def send_signal(pid, number):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


@dataclass
class Result:
    """A command that has ended. `stdout` and `stderr` are exact; `out` and `err` are text."""

    args: list
    returncode: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self):
        return self.stdout.decode(errors="replace")

    @property
    def err(self):
        return self.stderr.decode(errors="replace")

    def json(self):
        return json.loads(self.stdout)

    def expect(self, status):
        """Fails the test unless the command exited with `status`. None accepts any."""
        __tracebackhide__ = True
        assert status in (None, self.returncode), f"expected status {status} from {self}"
        return self

    def __str__(self):
        return (f"{shlex.join(self.args)[:1000]}\nstatus: {self.returncode}\n"
                f"stdout: {self.out[-2000:]}\nstderr: {self.err[-4000:]}")


class Process:
    """A command in the background. Unless redirected, its output so far can be read at any time."""

    def __init__(self, args, launch, files, **options):
        self.args = args
        self._launch = launch
        self._files = files
        self._options = options
        self.start()

    def start(self):
        """Runs the command, again if it has ended. Its output is added to what came before."""
        with open(f"{self._files}.out", "ab") as out, open(f"{self._files}.err", "ab") as err:
            options = {"stdout": out, "stderr": err, **self._options}
            self.popen = self._launch(self.args, **options)
        self.pid = self.popen.pid
        return self

    @property
    def result(self):
        """How things stand now; `returncode` is None while it runs."""
        status = self.popen.poll()
        return Result(self.args, status, Path(f"{self._files}.out").read_bytes(),
                      Path(f"{self._files}.err").read_bytes())

    stdout = property(lambda self: self.result.stdout)
    stderr = property(lambda self: self.result.stderr)
    out = property(lambda self: self.result.out)
    err = property(lambda self: self.result.err)

    @property
    def running(self):
        return self.popen.poll() is None

    def write(self, data):
        """Needs stdin=subprocess.PIPE."""
        self.popen.stdin.write(data.encode() if isinstance(data, str) else data)
        self.popen.stdin.flush()

    def wait_until(self, condition, what):
        """Like wait_for, but fails at once if the process ends first."""
        def check():
            running = self.running
            value = condition()
            assert value or running, f"it ended before {what}: {self.result}"
            return value
        return wait_for(check, what)

    def wait_for_output(self, text):
        """Waits until `text` is in stdout or stderr."""
        self.wait_until(lambda: text in self.out or text in self.err, f"the output {text!r}")

    def wait(self, status=None, timeout=TIMEOUT):
        __tracebackhide__ = True
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(timeout)
        assert not self.running, f"still running after {timeout} s: {self.result}"
        return self.result.expect(status)

    def signal(self, number):
        self.popen.send_signal(number)

    def stop(self, number=SIGTERM):
        self.signal(number)
        return self.wait()

    def kill(self):
        return self.stop(SIGKILL)


class Daemon(Process):
    """A coordinator or an agent. When it starts, `greeting` in its log shows that it is ready.
    Otherwise `is_ready` is asked, which takes the daemon and costs a command."""

    def __init__(self, name, greeting, is_ready, *args, **options):
        self.name = name
        self._greeting = greeting
        self._is_ready = is_ready
        super().__init__(*args, **options)

    def start(self):
        self._is_new = True
        self._greetings = self.log.count(self._greeting) if hasattr(self, "popen") else 0
        return super().start()

    @property
    def log(self):
        return self.err

    def wait_ready(self):
        if self._is_new and "--log-level" not in self.args:
            self.wait_until(lambda: self.log.count(self._greeting) > self._greetings,
                            f"{self.name} was ready")
        else:
            self.wait_until(lambda: self._is_ready(self), f"{self.name} was ready")
        self._is_new = False
        return self

    def restart(self, number=SIGKILL):
        """Ends it if it runs, starts it with the same options, and waits until it is ready."""
        self.stop(number)
        return self.start().wait_ready()
