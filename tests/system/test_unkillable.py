"""A process that has become another user's, as under sudo, cannot keep its task from ending."""

import shutil

import pytest

from harness import is_alive, wait_for
from workloads import script

AWAIT_PID = "until [ -s pids ]; do sleep 0.01; done"


def survivor(user):
    return int(wait_for(lambda: user.path("pids").read_text(), "it to change its user"))


@pytest.fixture
def user(stranger, program):
    shutil.copy(program("unkillable"), stranger.path("unkillable"))
    stranger.path("unkillable").chmod(0o4755)
    stranger.execute("touch", "pids")
    stranger.start(slots=1)
    yield stranger
    stranger.kill(survivor(stranger))


def test_a_leftover_is_left_and_its_keeper_is_not_used_again(user):
    first = user.halter("run", *script(
        "echo $PPID", "exec > /dev/null 2>&1", "./unkillable &", "sleep 99 &", AWAIT_PID,
        'until [ "$(cat /proc/$!/comm)" = sleep ]; do sleep 0.01; done'))
    ended, left = user.output(1, "--log").decode().splitlines()
    assert "ended 1 leftover process that outlived the task: sleep (pid" in ended
    assert left == ("warning: halter: could not end 1 process that runs as another user: "
                    f"unkillable (pid {survivor(user)})")
    assert user.task(1)["leftovers"] == 1 and is_alive(survivor(user))

    assert user.halter("run", *script("echo $PPID")).out != first.out
    assert user.output(2, "--log") == b""


def test_a_task_can_be_cancelled_though_its_first_process_runs_on(user):
    job = user.submit(*script("echo begun", "exec ./unkillable"))
    pid = survivor(user)
    user.halter("cancel", job)
    user.halter("wait", job, status=130)
    assert user.output(job) == b"begun\n"
    assert f"another user: unkillable (pid {pid})" in user.output(job, "--log").decode()
