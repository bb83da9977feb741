"""The group debugger on many processes, against a gdb for each."""

import json
import re
import resource
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from farm import HALTER, Farm, stdout_of
from figures import MB, Report, WrongResult, check, timed
from processes import children, proportional_size

AGENTS = 4
STEPS = 5
TARGETS = {
    "main": ("from submitting to main", "s", 10),
    "next": ("next", "s", 0.6),
    "print": ("print", "s", 0.5),
    "backtrace": ("backtrace", "s", 0.5),
    "memory": ("the debuggers' PSS", "MB", 1000 * MB),
}
# Those of the marshal's that save time or memory, so that the baseline has them too.
GDB_SETTINGS = ["set debug-file-directory", "set debuginfod enabled off",
                "maintenance set worker-threads 0", "set startup-with-shell off"]
SOURCE = """#include <stdlib.h>
int main(void) {
    int n = atoi(getenv("HALTER_TASK")) == 1 ? -1 : 100;
    int steps = 0;
""" + "    steps++;\n" * STEPS + """    return n + steps == 0;
}
"""


class Meter:
    """Stands between a client and the coordinator, and counts what reaches the client."""

    def __init__(self, farm: Farm, listener: socket.socket) -> None:
        address = json.loads((farm.dir / "client.access").read_text())["addresses"][0]
        host, _, port = address.rpartition(":")
        self.bytes = 0
        threading.Thread(target=self._serve, args=(listener, (host, int(port))),
                         daemon=True).start()

    def _serve(self, listener: socket.socket, coordinator: tuple[str, int]) -> None:
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(coordinator)
                for way in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._pass, args=way, daemon=True).start()

    def _pass(self, source: socket.socket, sink: socket.socket, counts: bool) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := source.recv(1 << 16):
                self.bytes += len(chunk) * counts
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)


def send(process: subprocess.Popen[bytes], command: str) -> None:
    assert process.stdin
    process.stdin.write(f"{command}\necho <done>\\n\n".encode())
    process.stdin.flush()


def receive(process: subprocess.Popen[bytes]) -> str:
    printed = ""
    while "<done>" not in (line := stdout_of(process).readline().decode()):
        if not line:
            raise WrongResult(f"the debugger ended after {printed!r}")
        printed += line
    return printed


def start(cleanup: ExitStack, farm: Farm, *command: object) -> subprocess.Popen[bytes]:
    process = cleanup.enter_context(subprocess.Popen(
        [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, env=farm.environment))
    cleanup.callback(process.terminate)
    return process


def time_command(debuggers: list[subprocess.Popen[bytes]], command: str, expected: str) -> float:
    def ask() -> list[str]:
        for debugger in debuggers:
            send(debugger, command)
        return [receive(debugger) for debugger in debuggers]
    seconds, answers = timed(ask)
    for answer in answers:
        check(re.search(expected, answer), f"`{command}` printed {answer!r}")
    return seconds


def measure_group(farm: Farm, program: Path, size: int) -> dict[str, list[float]]:
    everyone = rf"\[0-{size - 1}\] +main at \S*many.c:"
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        meter = Meter(farm, listener)
        began = time.perf_counter()
        debug = [start(cleanup, farm, HALTER, "debug", "--access", farm.dir / "client.access",
                       "--connect", f"127.0.0.1:{listener.getsockname()[1]}",
                       "--array", f"0-{size - 1}", "--", program)]
        time_command(debug, "set patience 1m", everyone + "3")
        figures = {"main": [time.perf_counter() - began]}
        figures["print"], figures["bytes"] = [], []
        figures["next"] = [time_command(debug, "next", everyone) for _ in range(STEPS)]
        figures["backtrace"] = [time_command(debug, "backtrace", everyone) for _ in range(STEPS)]
        for _ in range(STEPS):
            before = meter.bytes
            figures["print"].append(
                time_command(debug, "print n", rf"\[0,2-{size - 1}\] 100\n\[1\] -1\n"))
            figures["bytes"].append(meter.bytes - before)
        marshals = [pid for agent in farm.json("agents") for pid in children(agent["pid"])
                    if Path(f"/proc/{pid}/comm").read_text() == "halter-marshal\n"]
        gdbs = [pid for marshal in marshals for pid in children(marshal)]
        figures["memory"] = [sum(map(proportional_size, [debug[0].pid, *marshals, *gdbs]))]
        time_command(debug, "continue", rf"\[0-{size - 1}\] exited normally")
        assert debug[0].stdin
        debug[0].stdin.close()
        check(debug[0].wait() == 0, "the job failed")
    return figures


def measure_gdbs(farm: Farm, program: Path, size: int) -> dict[str, list[float]]:
    with ExitStack() as cleanup:
        began = time.perf_counter()
        gdbs = [start(cleanup, farm, "env", "-u", "PYTHONUNBUFFERED", f"HALTER_TASK={task}", "gdb",
                      "-nx", "-q", *(f"-iex={setting}" for setting in GDB_SETTINGS), "-ex=start",
                      program) for task in range(size)]
        time_command(gdbs, "frame", "main .* at .*many.c:3")
        figures = {"main": [time.perf_counter() - began]}
        for name, command, expected in [("next", "next", "steps"), ("print", "print n", "= -?1"),
                                        ("backtrace", "backtrace", "#0  main")]:
            figures[name] = [time_command(gdbs, command, expected) for _ in range(STEPS)]
        figures["memory"] = [sum(proportional_size(gdb.pid) for gdb in gdbs)]
        for gdb in gdbs:
            gdb.terminate()
    return figures


def prepare(farm: Farm, size: int) -> Path:
    """Starts the agents, and returns the program."""
    farm.add_agents(AGENTS, -(-size // AGENTS))
    (farm.root / "many.c").write_text(SOURCE)
    farm.execute("gcc", "-g", farm.root / "many.c", "-o", farm.root / "many")
    return farm.root / "many"


def judge_bytes(report: Report, farm: Farm, program: Path, ours: dict[str, list[float]]) -> None:
    few = measure_group(farm, program, 2 * AGENTS)
    ratio = report.compare("what reaches the client for a print", [min(ours["bytes"])],
                           f"for {2 * AGENTS} tasks", [min(few["bytes"])], "bytes")
    report.at_most("its growth", ratio, 1.5, "times")


def many(report: Report, size: int) -> None:
    # Each gdb of the baseline takes two descriptors.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Farm(slots=0) as farm:
        program = prepare(farm, size)
        ours = measure_group(farm, program, size)
        for name, (title, unit, limit) in TARGETS.items():
            report.figure(title, ours[name], unit)
            report.at_most(title, max(ours[name]), limit, unit)
        judge_bytes(report, farm, program, ours)
        theirs = measure_gdbs(farm, program, size)
        for name, (title, unit, _) in TARGETS.items():
            report.compare(title, ours[name], "a gdb for each", theirs[name], unit)


def more(report: Report, size: int) -> None:
    """Without the baseline, which would need more memory than most machines have."""
    with Farm(slots=0) as farm:
        program = prepare(farm, size)
        ours = measure_group(farm, program, size)
        for name, (title, unit, _) in TARGETS.items():
            report.figure(title, ours[name], unit)
        judge_bytes(report, farm, program, ours)
