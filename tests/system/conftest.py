"""The fixtures of the system tests. $HALTER_BUILD names the build that they drive."""

import fcntl
import functools
import os
from pathlib import Path

import pytest

from harness import Disk, Farm, Network
from harness.browser import Page, start_browser
from harness.build import Programs
from harness.clock import Clock, TimeLimit
from harness.grid_engine import GridEngine
from harness.namespaces import Namespaces, leave_machines_network
from harness.sandbox import Sandbox
from harness.slurm import Slurm
from harness.ssh import Outpost

LOG_TAIL = 8000


def is_alone(item):
    return item.get_closest_marker("alone") is not None


def pytest_collection_modifyitems(items):
    """Long tests go first, so that no worker is left waiting for one at the end."""
    items.sort(key=lambda item: (is_alone(item), not item.get_closest_marker("timeout")))


@pytest.fixture(scope="session", autouse=True)
def own_loopback():
    leave_machines_network()


@pytest.fixture(autouse=True)
def turn(request):
    with open(Path(os.environ["HALTER_TEST_PROGRAMS"], "machine.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone(request.node) else fcntl.LOCK_SH)
        yield


@pytest.fixture
def farm():
    """A shell with its own folders, and no farm running yet: see harness/farm.py.

    Afterwards, all that the test started is stopped. It fails if a process is left, a daemon
    crashed, or a sanitizer reported anything.
    """
    sandbox = Sandbox()
    yield Farm(sandbox)
    faults = sandbox.stop()
    logs = [f"--- {title}\n{log[-LOG_TAIL:]}" for title, log in sandbox.daemon_logs().items()]
    sandbox.remove()
    if faults:
        pytest.fail("\n".join(faults + logs), pytrace=False)


@pytest.fixture(scope="session")
def program():
    """program("crash", "-O2", halter=True) is the path of programs/crash.c, compiled."""
    return Programs(Path(os.environ["HALTER_TEST_PROGRAMS"]))


@pytest.fixture
def clock(farm, program):
    """clock("halter-agent") is that program's, to stop or to put forward: see harness/clock.py."""
    return functools.partial(Clock, farm, program)


@pytest.fixture
def limit(farm, clock):
    """A time limit that runs out when the test says so. Start the farm with `limit.start()`."""
    return TimeLimit(farm, clock("halter-keeper"))


@pytest.fixture
def leases(clock):
    """The clock of a coordinator that is started with `leases.env`. It gives up on no agent or
    client except `with leases.running()`, so a short lease is safe on a busy machine."""
    leases = clock("halter-coordinator")
    leases.stop()
    yield leases
    leases.start()


@pytest.fixture
def stranger(farm):
    """Like `farm`, but another user's."""
    return farm.as_other_user()


@pytest.fixture(params=["own", "stranger"])
def anyone(request, farm):
    """Runs the test with `farm`, whose user may be root, and again with an ordinary user's."""
    return farm if request.param == "own" else farm.as_other_user()


@pytest.fixture
def network(farm):
    """network.host("n1") is `farm` as seen from a new host: see harness/namespaces.py."""
    network = Network(farm)
    yield network
    # Agents take their leave more quickly when they can be heard.
    network.restore()
    farm.sandbox.afterwards.callback(network.close)


def running(cluster):
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def slurm(farm, network):
    """A login node and two compute nodes under Slurm: see harness/cluster.py."""
    yield from running(Slurm(farm, network))


@pytest.fixture
def sge(farm, network):
    """The same under Grid Engine."""
    yield from running(GridEngine(farm, network))


@pytest.fixture
def outpost(farm, network):
    """A laptop, and a host that it reaches by ssh alone: see harness/ssh.py."""
    yield from running(Outpost(farm, network))


@pytest.fixture
def small_disk(farm):
    """small_disk(farm.dir, "4M") is a Disk. Start whatever should use it from `disk.farm`."""
    space = Namespaces(farm, ["--mount"])
    yield lambda path, size: Disk(space.farm, path, size)
    space.close()


@pytest.fixture(scope="session")
def browser():
    driver = start_browser()
    yield driver
    driver.quit()


@pytest.fixture
def page(farm, browser):
    """A tab of Chromium: see harness/browser.py. An error in its console fails the test.

    It asks for `farm` so that it is closed while `halter web` still answers.
    """
    page = Page(browser)
    yield page
    if errors := page.close():
        pytest.fail("\n".join(["errors in the browser's console:", *errors]), pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    farm = item.funcargs.get("farm") if item.funcargs else None
    if farm and report.failed and report.when != "teardown":
        report.sections += [(title, log[-LOG_TAIL:]) for title, log in farm.sandbox.logs().items()]
