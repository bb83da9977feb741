"""--ssh, from a laptop that has no other way to the farm, through the real sshd."""

import os
import shutil
import signal

from harness import wait_for
from harness.processes import is_listening
from harness.ssh import PASSWORD

SOURCE = """int main(void) {
    volatile int answer = 42; /* only on the cluster */
    return answer - 42;
}
"""
WAITER = "echo begun; until [ -e go ]; do sleep 0.05; done; echo done"


def test_commands_work_as_if_from_a_login_there(outpost):
    laptop, login = outpost.laptop.with_env(HALTER_SSH="cluster", ONLY_HERE="1"), outpost.login
    own, far = outpost.homes["laptop"], outpost.homes["login"]
    for folder in (own / "both", far / "both", own / "mine"):
        folder.mkdir()
    with outpost.profile.open("a") as profile:
        profile.write("export FROM_PROFILE=yes HALTER_SSH=cluster; umask 027\n")

    assert "there is no farm" in laptop.halter("status", status=125).err
    report = 'pwd; umask; echo "$FROM_PROFILE,$ONLY_HERE,$HALTER_SSH,$GIVEN"'
    ran = laptop.halter("run", "--env", "GIVEN=1", "--", "sh", "-c", report, cwd="both")
    assert ran.out == f"{far}/both\n0027\nyes,,,1\n"
    assert "on cluster: started a local farm" in ran.err
    assert laptop.halter("run", "--", "pwd", cwd="mine").out == f"{far}\n"

    data = os.urandom(5 << 20)
    (own / "mine/data").write_bytes(data)
    copied = laptop.halter("run", "--send", "data", "--fetch", "copy", "--stdin", "data", "--",
                           "sh", "-c", "cp data copy; cat; exit 3", cwd="mine", status=3)
    assert copied.stdout == data
    assert (own / "mine/3.0/copy").read_bytes() == data

    (far / "app.c").write_text(SOURCE)
    login.execute("gcc", "-g", "-o", "app", "app.c")
    session = laptop.halter("debug", "--batch", "-ex", "next", "-ex", "list", "-ex", "print answer",
                            "--", "./app")
    assert "only on the cluster" in session.out and "= 42" in session.out

    assert "has stopped" in laptop.halter("down").err
    stopped = laptop.halter("status")
    assert "sh -c" in stopped.out and "halter up" in stopped.err
    assert [row["name"] for row in laptop.json("farms")] == ["login"]
    assert len(laptop.json("status", "--farm", "login")) == 4
    assert "no farm called other" in laptop.halter("status", "--farm", "other", status=125).err
    assert outpost.logins() == 10
    assert not list(own.rglob("*.access"))


def test_names_stay_text_and_failures_say_why(outpost):
    laptop, far = outpost.laptop, outpost.homes["login"]
    odd = "a b'\"$(touch oops);`touch oops`\\!"
    up = laptop.halter("--ssh", "root@cluster", "up", "--dir", odd, "--slots", 1)
    assert "is up" in up.err and (far / odd / "client.access").exists()
    assert len(laptop.json("agents", "--ssh", "cluster", "--dir", odd)) == 1
    again = laptop.halter("up", "--dir", odd, "--slots", 2, env={"HALTER_SSH": "cluster"},
                          status=125)
    assert "halter down --ssh cluster --dir" in again.err
    laptop.halter("down", "--ssh", "cluster", "--dir", odd)

    for host in ("-oProxyCommand=touch oops", "cluster;touch oops", "a@-x", "$(touch oops)"):
        assert "is not [USER@]HOST" in laptop.halter("status", f"--ssh={host}", status=125).err
    assert not [path for home in outpost.homes.values() for path in home.rglob("oops")]
    assert "takes no --ssh" in laptop.halter("agent", "--ssh", "cluster", status=125).err

    denied = laptop.halter("status", "--ssh", "guarded", status=125).err
    assert "Permission denied" in denied and "ssh cannot log in to guarded" in denied
    outpost.profile.write_text("PATH=/nowhere\n")
    assert "no `halter` on cluster" in laptop.halter("status", "--ssh", "cluster", status=125).err


def test_a_waiting_command_rides_out_a_broken_ssh_and_ctrl_c_cancels(outpost, farm):
    laptop, login = outpost.laptop.with_env(HALTER_SSH="cluster"), outpost.login
    coordinator, _ = login.start()
    run = laptop.spawn_halter("run", "--", "sh", "-c", WAITER)
    wait_for(lambda: run.out == "begun\n", "the task to begin")
    [ssh] = farm.pids("ssh")
    assert not is_listening(ssh) and not is_listening(run.pid)
    farm.kill(ssh)
    wait_for(lambda: outpost.logins() == 2, "a second login")
    coordinator.restart()
    (outpost.homes["login"] / "go").touch()
    assert run.wait(0).out == "begun\ndone\n"

    run = laptop.spawn_halter("run", "--", "sh", "-c", "echo begun; exec sleep 99")
    wait_for(lambda: run.out == "begun\n", "the task to begin")
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(None).returncode in (130, -signal.SIGINT)
    login.wait_for_state(2, "cancelled")
    assert outpost.logins() == 3


def test_a_password_is_asked_for_once(outpost, farm):
    own = outpost.homes["laptop"]
    (own / "ask").write_text(f"#!/bin/sh\necho asked >> {own}/prompts\necho '{PASSWORD}'\n")
    (own / "ask").chmod(0o755)
    laptop = outpost.laptop.with_env(SSH_ASKPASS=own / "ask", SSH_ASKPASS_REQUIRE="force")
    run = laptop.spawn_halter("run", "--ssh", "guarded", "--", "sh", "-c", WAITER)
    wait_for(lambda: run.out == "begun\n", "the task to begin")
    farm.kill(*farm.pids("ssh"))
    assert "cannot log in again unattended" in run.wait(125).err
    assert (own / "prompts").read_text() == "asked\n"
    assert outpost.login.task(1)["state"] == "running"


def test_ssh_outlives_the_thread_that_started_it_but_not_the_process(outpost, farm, program):
    laptop, own = outpost.laptop, outpost.homes["laptop"]
    outpost.login.start()
    connector = shutil.copy(program("ssh_thread", "-pthread", halter=True), own)
    assert laptop.execute(connector, "cluster").out == "submitted\n"
    assert outpost.logins() == 1

    (own / "ask").write_text("#!/bin/sh\ntouch asked\nexec sleep 99\n")
    (own / "ask").chmod(0o755)
    asking = laptop.with_env(SSH_ASKPASS=own / "ask", SSH_ASKPASS_REQUIRE="force")
    status = asking.spawn_halter("status", "--ssh", "guarded")
    wait_for((own / "asked").exists, "the prompt")
    farm.kill(status.pid)
    wait_for(lambda: not farm.pids("ssh") + farm.pids("halter-leash"), "ssh to end")
    farm.kill(*farm.pids("sleep"))
