"""A user's shell, set up so that the farm it finds is the test's own."""

import copy
import os
import pwd
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .build import BUILD
from .processes import Daemon, Process, Result, is_listening, program_name
from .waiting import TIMEOUT, require, wait_for


def words(args):
    return [os.fsdecode(arg) if isinstance(arg, bytes) else str(arg) for arg in args]


class Farm:
    """Runs commands in `cwd` with `env`. Nothing is started until the test asks.

    Arguments may be text, bytes, numbers or paths. Every method that starts something takes
    subprocess.Popen's options, and `env`, which adds variables or, with None, removes them.
    """

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.root = sandbox.root
        self.address = "127.0.0.1"
        self._enter = []
        self._view = Path("/")
        self._identity = {}
        self._settle(self.root, BUILD)

    def _settle(self, base, installation):
        self.dir = base / "farm"
        self.cwd = base / "work"
        self.tmp = base / "tmp"
        self.client_access = self.dir / "client.access"
        self.agent_access = self.dir / "agent.access"
        self.executable = installation / "bin/halter"
        for folder in (self.cwd, self.tmp, base / "home"):
            folder.mkdir(parents=True)
        self.env = {
            "PATH": f"{installation}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "LANG": "C.UTF-8",
            "HOME": str(base / "home"),
            "TMPDIR": str(self.tmp),
            "XDG_STATE_HOME": str(base / "state"),
            "HALTER_DIR": str(self.dir),
            **self.sandbox.environment,
        }

    # ---- Any command

    def popen(self, args, env=None, cwd=None, **options):
        merged = {**self.env, **(env or {})}
        environment = {name: words([value])[0] for name, value in merged.items()
                       if value is not None}
        cwd = self.cwd / (cwd or ".")
        if self._enter:
            args, cwd = [*self._enter, "/usr/bin/env", f"--chdir={cwd}", *args], "/"
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, **self._identity,
                   **options}
        return self.sandbox.adopt(subprocess.Popen(args, env=environment, cwd=cwd, **options))

    def execute(self, *args, status=0, input=None, timeout=TIMEOUT, **options):
        """Runs a program to its end, which must come with `status`, unless that is None."""
        __tracebackhide__ = True
        args = words(args)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.popen(args, **options)
        try:
            out, err = child.communicate(input.encode() if isinstance(input, str) else input,
                                         timeout)
        except subprocess.TimeoutExpired as late:
            so_far = Result(args, child.poll(), late.stdout or b"", late.stderr or b"")
            raise AssertionError(f"no end of output after {timeout} s: {so_far}") from None
        return Result(args, child.returncode, out or b"", err or b"").expect(status)

    def shell(self, script, **options):
        """Runs bash, with `halter` on its PATH."""
        __tracebackhide__ = True
        return self.execute("/bin/bash", "-c", script, **options)

    def spawn(self, *args, **options):
        """Starts a program in the background."""
        process = Process(words(args), self.popen, self.sandbox.new_log("command"), **options)
        self.sandbox.processes.append(process)
        return process

    # ---- Halter's commands

    def halter(self, *args, **options):
        """farm.halter("run", "--", "false", status=1)"""
        __tracebackhide__ = True
        return self.execute(self.executable, *args, **options)

    def spawn_halter(self, *args, **options):
        return self.spawn(self.executable, *args, **options)

    def json(self, *args, **options):
        return self.halter(*args, "--json", **options).json()

    def submit(self, *args, **options):
        """The id of the job."""
        return int(self.halter("submit", *args, **options).stdout)

    def status(self, job):
        return self.json("status", job)

    def tasks(self, selection):
        return self.json("tasks", selection)

    def task(self, job, task=0):
        [row] = self.tasks(f"{job}.{task}")
        return row

    def column(self, selection, field):
        return [row[field] for row in self.tasks(selection)]

    def agents(self):
        """By name."""
        return {agent["name"]: agent for agent in self.json("agents")}

    def output(self, selection, *args):
        return self.halter("output", selection, *args).stdout

    def wait_for_state(self, job, state, task=0):
        """The task's row, once it is in that state."""
        def reached():
            row = self.task(job, task)
            ended = row["state"] in ("succeeded", "failed", "cancelled")
            assert row["state"] == state or not ended, f"it will never be {state}: {row}"
            return row["state"] == state and row
        return wait_for(reached, f"task {job}.{task} to be {state}")

    # ---- Daemons

    def coordinator(self, *args, ready=True, **options):
        """Starts `halter coordinator`."""
        def is_ready(daemon):
            # Listening comes first, or the question could be answered from a stopped farm.
            return is_listening(daemon.pid) and self._ask_for_agents() is not None
        self.sandbox.beside_coordinator[self.dir] = self
        return self._daemon("coordinator", "serving the farm", is_ready, ["coordinator", *args],
                            ready, options)

    def agent(self, *args, name=None, slots=2, ready=True, **options):
        """Starts `halter agent`, named a1, a2 and so on unless `name` is given."""
        def is_ready(daemon):
            asker = self.sandbox.beside_coordinator.get(self.dir, self)
            return any(agent["pid"] == daemon.pid and agent["connected"]
                       for agent in asker._ask_for_agents() or [])
        name = name or f"a{next(self.sandbox.agent_numbers)}"
        command = ["agent", "--name", name, "--slots", slots, *args]
        return self._daemon(name, "connected as", is_ready, command, ready, options)

    def start(self, *agent_args, slots=2):
        """A coordinator and one agent, which it returns in that order."""
        return self.coordinator(), self.agent(*agent_args, slots=slots)

    def _ask_for_agents(self):
        result = self.halter("agents", "--json", status=None)
        return result.json() if result.returncode == 0 else None

    def _daemon(self, name, greeting, is_ready, args, ready, options):
        daemon = Daemon(name, greeting, is_ready, words([self.executable, *args]), self.popen,
                        self.sandbox.new_log(name), **options)
        self.sandbox.processes.append(daemon)
        return daemon.wait_ready() if ready else daemon

    def pids(self, program=None):
        """The test's live processes, however started: farm.pids("halter-coordinator")."""
        return [pid for pid in self.sandbox.pids() if program in (None, program_name(pid))]

    def kill(self, pid, number=signal.SIGKILL):
        """Signals a process, having made sure that it is one of the test's own."""
        assert pid in self.pids(), f"process {pid} is not this test's, or has ended"
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    # ---- The same farm, from elsewhere

    def with_env(self, **variables):
        """farm.with_env(HALTER_DIR=None, HALTER_ACCESS=path)"""
        other = copy.copy(self)
        other.env = {**self.env, **variables}
        return other

    def preloading(self, library):
        """The `env` for that, whether or not the program is sanitized."""
        return {"LD_PRELOAD": library,
                "ASAN_OPTIONS": self.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}

    def inside(self, enter, holder):
        """In the namespaces of the process `holder`, which the command prefix `enter` joins."""
        other = self.with_env()
        other._enter = enter
        other._view = Path(f"/proc/{holder}/root")
        return other

    def path(self, path):
        """Where the test finds the file that this farm's commands know as `path`."""
        return self._view / (self.cwd / path).relative_to("/")

    def script(self, name, text):
        """Writes a program, and returns the command that runs it from `cwd`."""
        self.path(name).write_text(text)
        self.path(name).chmod(0o755)
        return f"./{name}"

    def as_other_user(self):
        """The shell of the user "nobody", who has folders and a farm of their own."""
        require(os.geteuid() == 0, "root, to act as another user")
        user = pwd.getpwnam("nobody")
        base = self.root / user.pw_name
        # The build may be in a folder that only we can enter.
        for part in ("bin", "lib", "libexec"):
            shutil.copytree(BUILD / part, base / part, symlinks=True,
                            ignore=shutil.ignore_patterns("*.a"))
        other = copy.copy(self)
        other._settle(base, base)
        other.env["LD_LIBRARY_PATH"] = str(base / "lib")
        for folder in (base, *base.iterdir()):
            os.chown(folder, user.pw_uid, user.pw_gid)
        if self._enter:
            other._enter = [*self._enter, f"--setuid={user.pw_uid}", f"--setgid={user.pw_gid}"]
        else:
            other._identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        return other
