"""A throwaway farm to measure."""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from figures import WrongResult, check
from processes import PATIENCE, stop

BUILD = Path(os.environ["HALTER_BUILD"]).resolve()
HALTER = BUILD / "bin/halter"
PROGRAMS = BUILD / "tests/bench"


def stdout_of(process: subprocess.Popen[bytes]) -> IO[bytes]:
    assert process.stdout
    return process.stdout


class Shell:
    """A folder, and the environment of every command. Use it in a `with` statement."""

    def __init__(self) -> None:
        self.cleanup = ExitStack()
        # Beside the build, since /tmp may be in memory, where a sync costs nothing.
        self.root = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir=PROGRAMS)))
        self.dir = self.root / "farm"
        self.environment = {"PATH": "/usr/bin:/bin", "HALTER_DIR": str(self.dir),
                            "HOME": str(self.root), "TMPDIR": str(self.root)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()

    def execute(self, *args: object, input: bytes = b"") -> bytes:
        result = subprocess.run([str(arg) for arg in args], input=input, capture_output=True,
                                env=self.environment)
        check(result.returncode == 0, f"{args} failed: {result.stderr.decode(errors='replace')}")
        return result.stdout

    @contextmanager
    def reading(self, *args: object) -> Iterator[subprocess.Popen[bytes]]:
        """Starts a command, whose stdout the caller reads to its end. It must succeed."""
        with subprocess.Popen([str(arg) for arg in args], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, env=self.environment) as process:
            try:
                yield process
                check(process.wait() == 0, f"{args} failed")
            finally:
                process.kill()


class Farm(Shell):
    """A shell with a coordinator and, unless `slots` is 0, an agent."""

    def __init__(self, slots: int = 2, daemon_variables: Mapping[str, str] = {}) -> None:
        super().__init__()
        self._daemon_environment = {**self.environment, **daemon_variables}
        with self.cleanup:
            self.coordinator = self._start_coordinator()
            if slots:
                self.agent = self._start_daemon("agent", "--slots", str(slots))
                self._wait(self.agent, lambda: bool(self.json("agents")))
            self.cleanup = self.cleanup.pop_all()

    def _start_daemon(self, *args: str) -> subprocess.Popen[bytes]:
        daemon = subprocess.Popen([HALTER, *args, "--log-level", "error"],
                                  env=self._daemon_environment)
        self.cleanup.callback(stop, daemon)
        return daemon

    def _wait(self, daemon: subprocess.Popen[bytes], ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while daemon.poll() is None and time.monotonic() < deadline:
            if ready():
                return
            time.sleep(0.001)
        raise WrongResult(f"{daemon.args!r} did not start")

    def _is_listening(self) -> bool:
        with suppress(FileNotFoundError, ConnectionRefusedError):
            address = json.loads((self.dir / "client.access").read_text())["addresses"][0]
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port))).close()
            return True
        return False

    def _start_coordinator(self) -> subprocess.Popen[bytes]:
        coordinator = self._start_daemon("coordinator")
        # A client that came too early would pause before trying again, and that would be timed.
        self._wait(coordinator, self._is_listening)
        return coordinator

    def add_agents(self, count: int, slots: int) -> None:
        """To a farm that has none."""
        for index in range(count):
            agent = self._start_daemon("agent", "--name", f"a{index}", "--slots", str(slots))
        self._wait(agent, lambda: len(self.json("agents")) == count)

    def time_restart(self) -> float:
        """From a kill -9 until a new coordinator has answered `halter status`."""
        self.coordinator.send_signal(signal.SIGKILL)
        self.coordinator.wait()
        start = time.perf_counter()
        self.coordinator = self._start_coordinator()
        self.halter("status", "last")
        return time.perf_counter() - start

    def halter(self, *args: object) -> bytes:
        return self.execute(HALTER, *args)

    def json(self, *args: object) -> Any:
        return json.loads(self.halter(*args, "--json"))

    def disk_usage(self) -> int:
        return sum(path.stat().st_size for path in self.dir.rglob("*"))
