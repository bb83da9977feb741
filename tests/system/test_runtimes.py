"""--debug=java and --debug=python, with the real JVM, jdb and debugpy."""

import itertools
import json
import re
import subprocess
from pathlib import Path

import pytest

from debugging import Halted, connect, read_to_end
from harness import wait_for
from harness.processes import read_proc

JAVA = ["java", "-Xint", "-XX:+UseSerialGC", "-cp", ".", "Greeter"]

SCRIPT = """\
#!/usr/bin/env python3
import os, sys
def twice(number):
    doubled = 2 * number
    return doubled
print("twice", twice(int(sys.argv[1])) if __name__ == "__main__" else None)
assert "PYTHONPATH" not in os.environ
sys.exit(7)
"""

HANDSHAKE = b"JDWP-Handshake"


def check_result(task, number):
    task.farm.halter("wait", task.job, status=7)
    assert task.farm.output(task.name) == b"twice %d\n" % (2 * number)
    assert task.farm.output(task.name, "--stderr") == b""


def listeners(farm):
    """The addresses on which anything of the test's listens, but its coordinator."""
    pids = set(farm.pids()) - set(farm.pids("halter-coordinator"))
    return {line.split()[3] for line in farm.execute("ss", "-Hltnp").out.splitlines()
            if pids & {int(pid) for pid in re.findall(r"pid=(\d+)", line)}}


def listen(task):
    tunnel = task.farm.spawn_halter("debug", task.name, "--listen")
    return wait_for(lambda: tunnel.out.endswith("\n") and tunnel.out.strip())


@pytest.fixture
def greeter(farm):
    farm.execute("javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g", "-d", ".",
                 Path(__file__).parent / "programs/Greeter.java")


def stop_in_twice(farm, *command):
    jdb = farm.spawn(*command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
    jdb.wait_for_output("main[1]")
    jdb.write("stop in Greeter.twice\n")
    jdb.wait_for_output("Deferring breakpoint")
    jdb.write("cont\n")
    wait_for(lambda: re.search(r"Breakpoint hit.*main\[1\]", jdb.out, re.S))
    jdb.write("locals\n")
    return jdb


def test_java_tasks_wait_for_jdb(farm, greeter):
    farm.start("--debug", slots=5)
    wrapper = farm.script("wrapper", '#!/bin/sh\njava -version 2>/dev/null\n"$@"\n')
    direct, released, fleeting = (Halted(farm, *JAVA, n, options=()) for n in (1, 2, 3))
    wrapped = Halted(farm, wrapper, *JAVA, 4, options=["--debug=java"])
    assert {task.row["debugger"] for task in (direct, wrapped)} == {"java"}

    for probe in (b"", b"JDWP-", b"GET / HTTP/1.0\r\n\r\n"):
        with direct.connect() as connection:
            connection.sendall(probe)
    by_port = stop_in_twice(farm, "jdb", "-J-Xint", "-attach", direct.address)
    by_command = stop_in_twice(farm, farm.executable, "debug", wrapped.name)
    by_port.wait_for_output("number = 1")
    by_command.wait_for_output("number = 4")
    assert direct.row["debug"]["attached"]
    with direct.connect() as second:
        assert b"already has a debugger" in read_to_end(second)
    assert {task.address for task in (direct, released, fleeting, wrapped)} <= listeners(farm)
    assert len(listeners(farm)) <= 5, "only halter debug may have a port besides"

    by_command.write("cont\n")
    check_result(wrapped, 4)
    farm.kill(by_port.pid)
    check_result(direct, 1)
    farm.halter("release", released.name)
    check_result(released, 2)
    with connect(listen(fleeting)) as connection:
        connection.sendall(HANDSHAKE)
        assert connection.recv(len(HANDSHAKE)) == HANDSHAKE
    check_result(fleeting, 3)


class Client:
    """Says to debugpy what VS Code says."""

    def __init__(self, address):
        self.socket = connect(address)
        self._stream = self.socket.makefile("rb")
        self._numbers = itertools.count(1)
        self._heard = []

    def send(self, command, **arguments):
        number = next(self._numbers)
        body = json.dumps({"seq": number, "type": "request", "command": command,
                           "arguments": arguments}).encode()
        self.socket.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        return number

    def expect(self, **fields):
        while not (found := [each for each in self._heard if fields.items() <= each.items()]):
            size = int(self._stream.readline().split(b":")[1])
            self._stream.readline()
            self._heard.append(json.loads(self._stream.read(size)))
        self._heard.remove(found[0])
        assert found[0].get("success", True), found[0]
        return found[0].get("body")

    def ask(self, command, **arguments):
        return self.expect(request_seq=self.send(command, **arguments))

    def attach(self):
        self.ask("initialize", adapterID="debugpy", pathFormat="path", linesStartAt1=True)
        self.send("attach", justMyCode=True)
        self.expect(event="initialized")
        return self

    def stop_at(self, path, line):
        self.ask("setBreakpoints", source={"path": str(path)}, breakpoints=[{"line": line}])
        self.ask("configurationDone")
        self.thread = self.expect(event="stopped")["threadId"]
        return self

    def evaluate(self, expression):
        frame = self.ask("stackTrace", threadId=self.thread)["stackFrames"][0]
        return self.ask("evaluate", expression=expression, frameId=frame["id"])["result"]

    def close(self):
        self._stream.close()
        self.socket.close()


def test_python_tasks_wait_for_a_debugpy_client(farm):
    farm.start(slots=5)
    script = farm.script("twice.py", SCRIPT)
    by_line = Halted(farm, script, 1)
    by_name = Halted(farm, "python3", "-m", "twice", 2, options=["--debug=python"])
    released, fleeting, cancelled = (Halted(farm, "python3", script, n) for n in (3, 4, 5))
    assert by_line.row["debugger"] == released.row["debugger"] == "python"

    by_line.connect().close()
    tunnel = listen(by_name)
    clients = [Client(address).attach().stop_at(farm.cwd / "twice.py", 5)
               for address in (by_line.address, tunnel, cancelled.address)]
    assert [client.evaluate("doubled") for client in clients] == ["2", "4", "10"]
    tasks = (by_line, by_name, released, fleeting, cancelled)
    assert listeners(farm) == {tunnel, *(task.address for task in tasks)}

    clients[0].ask("continue", threadId=clients[0].thread)
    check_result(by_line, 1)
    clients[1].close()
    check_result(by_name, 2)
    farm.halter("release", released.name)
    check_result(released, 3)
    leaving = Client(fleeting.address)
    leaving.ask("initialize", adapterID="debugpy")
    leaving.close()
    check_result(fleeting, 4)
    farm.halter("cancel", cancelled.job)
    farm.wait_for_state(cancelled.job, "cancelled")
    assert farm.output(cancelled.name) == b""


def test_a_python_task_waits_for_a_slow_clients_breakpoints(farm):
    farm.start()
    task = Halted(farm, farm.script("twice.py", SCRIPT), 1)
    client = Client(task.address).attach()

    def sleeps():
        found = re.search(rb"\nvoluntary_ctxt_switches:\s*(\d+)", read_proc(task.pid, "status"))
        assert found, "it has run without them"
        return int(found[1])
    at_first = sleeps()
    wait_for(lambda: sleeps() > at_first + 100, "the task to keep waiting")
    assert client.stop_at(farm.cwd / "twice.py", 5).evaluate("doubled") == "2"
    client.close()
    check_result(task, 1)


def test_gdb_takes_a_python_that_debugpy_cannot(farm):
    farm.start(slots=3)
    farm.execute("python3", "-m", "venv", "--without-pip", "bare")
    farm.script("twice.py", SCRIPT)
    for python in (["bare/bin/python"], ["python3", "-uI"]):
        assert Halted(farm, *python, "twice.py", 1).row["debugger"] == "gdb"
    refused = farm.halter("run", "--debug=python", "--", "bare/bin/python", "twice.py", status=126)
    assert "bare/bin/python -m pip install debugpy" in refused.err

    task = Halted(farm, "python3", "twice.py", 6)
    assert "exited with code 07" in task.gdb("continue")
    check_result(task, 6)


def test_another_user_cannot_debug_a_python_task(farm, stranger):
    farm.start()
    task = Halted(farm, farm.script("twice.py", SCRIPT), 1)
    host, port = task.address.split(":")
    heard = stranger.shell(f"exec 3<>/dev/tcp/{host}/{port}; printf 'Content-Length: 2' >&3;"
                           "cat <&3")
    assert "another user" in heard.out
    assert task.row["debug"] == {"address": task.address, "attached": False}
    farm.halter("release", task.name)
    check_result(task, 1)
