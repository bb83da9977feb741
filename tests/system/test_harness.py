"""The harness notices what the other tests rely on it to notice."""

import os

import pytest

from harness import Farm, is_alive, process_state, sandbox, wait_for

PYTHON = "/usr/bin/python3"
LISTEN = """
import signal, socket
server = socket.create_server(("", 7000))
print("ready", flush=True)
signal.pause()
"""
DIAL = "import socket, sys; socket.create_connection((sys.argv[1], 7000), float(sys.argv[2]))"


@pytest.fixture
def unchecked():
    """A farm whose teardown the test does itself."""
    farm = Farm(sandbox.Sandbox())
    yield farm
    farm.sandbox.stop()
    farm.sandbox.remove()


def test_a_process_that_is_left_is_reported_and_ended(unchecked, monkeypatch):
    monkeypatch.setattr(sandbox, "PATIENCE", 0.2)
    pid = int(unchecked.shell("setsid sleep 99 >/dev/null 2>&1 & echo $!").stdout)
    wait_for(lambda: process_state(pid) == "S")  # in an exec, it has no environment to be known by
    [fault] = unchecked.sandbox.stop()
    assert f"process {pid} was left" in fault
    assert not is_alive(pid)


def test_undefined_behaviour_is_reported_though_stderr_is_lost(unchecked, program):
    faulty = program("harness_overflow", "-fsanitize=address,undefined",
                     "-fno-sanitize-recover=all")
    unchecked.shell(f"{faulty} 2>/dev/null", status=None)
    [fault] = unchecked.sandbox.stop()
    assert "harness_overflow.c" in fault


def test_hosts_reach_each_other_unless_they_are_cut_off(network):
    server, near, far = (network.host(name) for name in ("server", "near", "far"))
    server.spawn(PYTHON, "-c", LISTEN).wait_for_output("ready")
    assert far.execute("hostname").out == "far\n"
    network.cut(far, server)
    near.execute(PYTHON, "-c", DIAL, server.address, 20)
    assert "timed out" in far.execute(PYTHON, "-c", DIAL, server.address, 0.2, status=1).err
    network.restore()
    far.execute(PYTHON, "-c", DIAL, server.address, 20)


def test_a_hidden_folder_is_empty_on_that_host_alone(farm, network):
    (farm.cwd / "file").touch()
    blind, sighted = network.host("blind"), network.host("sighted")
    network.hide(blind, farm.cwd)
    assert blind.execute("ls").out == ""
    assert sighted.execute("ls").out == "file\n"


def test_a_small_disk_fills_and_clears(small_disk):
    disk = small_disk("disk", "1M")
    disk.fill()
    assert "No space left" in disk.farm.shell("echo x > disk/file", status=1).err
    disk.free()
    disk.farm.shell("echo x > disk/file")
    assert disk.farm.path("disk/file").read_text() == "x\n"


def test_a_stranger_is_another_user(stranger):
    assert int(stranger.shell("touch file && id -u").stdout) != os.geteuid()
