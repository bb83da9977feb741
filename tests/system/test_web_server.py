"""`halter web` without a browser: its guards, and what it answers."""

import http.client
import json
import shutil
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from crashing import diagnosis_of
from harness import wait_for
from harness.browser import Web
from harness.processes import read_proc

JOB = {"options": [], "command": ["true"]}


def test_the_guards_admit_only_the_user_and_their_own_page(farm, stranger):
    farm.coordinator()
    web = Web(farm)

    def status(path="/api/jobs", body=JOB, **headers):
        return web.request(path, body, **headers)[0]

    assert status(Authorization=None) == status(Authorization="Bearer 0") == 401
    assert status("/api/farm", None, Authorization=None, Cookie=f"token={web.token}") == 401
    assert status("/?token=0", None, Authorization=None) == 401
    assert status(Host=f"site.test:{web.port}") == status("/", None, Host="site.test") == 403
    assert status(Origin="http://site.test") == status(Origin="http://127.0.0.1:1") == 403
    assert status(Sec_Fetch_Site="same-site") == 403
    assert status("/assets/../../../etc/passwd", None) == 404
    ask = ("exec 3<>/dev/tcp/127.0.0.1/$0; trap '' PIPE; "
           "printf 'GET /api/farm?token=%s HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' $1 >&3; "
           "cat <&3")
    answers = [user.execute("bash", "-c", ask, web.port, web.token, status=None).out
               for user in (farm, stranger)]
    assert " 200 " in answers[0] and " 200 " not in answers[1]
    assert farm.json("status") == []

    # What a browser says at the near end of `ssh -L 1234:localhost:PORT`.
    assert status(Host="localhost:1234", Origin="http://localhost:1234") == 200

    _, headers, _ = web.request("/", Authorization=None)
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "Set-Cookie" not in headers
    for pid in farm.pids():
        assert web.token.encode() not in read_proc(pid, "cmdline") + read_proc(pid, "environ")
    listening = farm.execute("ss", "-Hltn", f"sport = :{web.port}").out.split()
    assert listening[3::5] == [f"127.0.0.1:{web.port}"]
    taken = farm.halter("web", "--port", web.port, status=125)
    assert f"port {web.port} is in use" in taken.err and not taken.out


def test_it_answers_as_the_command_line_does(farm, program):
    farm.start()
    web = Web(farm)
    command = ["sh", "-c", 'printf "a\\0\\377$0"; exec "$1" segv', "{}",
               str(program("crash_subject"))]
    launch = {"key": "k", "options": ["--array", "0-1", "--on-crash=trace"], "command": command}
    with ThreadPoolExecutor() as pool:
        assert {job["id"] for job in pool.map(web.json, ["/api/jobs"] * 3, [launch] * 3)} == {1}
    farm.halter("wait", 1, status=139)

    assert web.json("/api/jobs") == {"jobs": farm.json("status"), "next": None}
    assert web.json("/api/jobs/last/tasks")["tasks"] == farm.tasks(1)
    assert web.json("/api/agents") == farm.json("agents")
    assert web.json("/api/jobs/1/stacks?twice=1") == {**farm.json("stacks", 1), "complaint": None}
    assert web.json("/api/jobs/1/tasks/1")["diagnosis"] == diagnosis_of(farm, "1.1")
    [served], [printed] = web.json("/api/jobs/1/crashes")["groups"], farm.json("crashes", 1)
    assert {name: served[name] for name in printed} == printed
    assert web.request("/api/jobs/1/tasks/1/output?offset=1&size=3")[2] == b"\0\3771"

    for path, body, status, message in [
        ("/api/jobs/9", None, 404, "no job 9"),
        ("/api/jobs/0/cancel", {}, 404, "count from 1"),
        ("/api/jobs/1/tasks/9", None, 404, "9"),
        ("/api/jobs/1/tasks/1?attempt=2", None, 404, "no attempt 2"),
        ("/api/jobs/1/tasks?state=%ff", None, 400, "is not waiting"),
        ("/api/jobs/1/tasks/1/output?size=99999999", None, 400, "size"),
        ("/api/jobs/1/retry", None, 404, "no GET"),
        ("/api/jobs/1/retry", {"task": "1"}, 400, "task"),
        ("/api/jobs/1/retry", b"[", 400, "JSON"),
        ("/api/agents/drain", {"name": "nobody"}, 404, "nobody"),
        ("/api/jobs", {"options": [1], "command": []}, 400, "lists of words"),
        ("/api/jobs", {**JOB, "command": []}, 400, "no command"),
        ("/api/jobs", {**JOB, "options": ["stray"]}, 400, "'stray' is not an option"),
        ("/api/jobs", {**JOB, "options": ["--dir=other"]}, 400, "only job options"),
        ("/api/jobs", {**JOB, "options": ["--stdin=-"]}, 400, "no stdin"),
        ("/api/jobs", {**JOB, "options": ["--env=x"]}, 400, "not NAME=VALUE"),
    ]:
        assert message in web.json(path, body, status)["error"], path
    assert web.request("/api/jobs", b"", Content_Length=str(5 << 20))[0] == 413

    reruns = [web.json("/api/jobs/1/tasks/1/rerun", {"key": "again"}) for _ in range(2)]
    assert reruns == [{"id": 2}] * 2
    farm.wait_for_state(2, "halted", task=1)


def test_a_running_task_tells_what_it_uses(farm):
    _, agent = farm.start()
    web = Web(farm)
    # A child fills 40 MiB, works until it has had 0.1 s, and then says what it has used.
    child = ("import time\nheld = b'x' * (40 << 20)\nwhile time.process_time() < 0.1: pass\n"
             "print(time.process_time(), flush=True); time.sleep(600)")
    job = farm.submit("--", "sh", "-c", '"$@"; exit', "sh", sys.executable, "-Sc", child)
    clocked = float(wait_for(lambda: farm.output(job).endswith(b"\n") and farm.output(job)))
    usage = wait_for(lambda: web.json(f"/api/jobs/{job}/tasks/0")["usage"])
    assert 40 << 20 < usage["memory"] < 80 << 20
    assert usage["user_time"] + usage["system_time"] == pytest.approx(clocked, abs=0.06)

    agent.signal(signal.SIGSTOP)
    silent = web.json(f"/api/jobs/{job}/tasks/0")
    agent.signal(signal.SIGCONT)
    assert silent["usage"] is None and silent["task"]["state"] == "running"
    farm.halter("cancel", job)
    farm.wait_for_state(job, "cancelled")
    assert web.json(f"/api/jobs/{job}/tasks/0")["usage"] is None


def test_jobs_are_paged_across_gaps_and_a_new_farm_is_found(farm):
    coordinator = farm.coordinator()
    web = Web(farm)
    for _ in range(54):
        web.json("/api/jobs", JOB)
    for job in (20, 30, 54):
        assert web.json(f"/api/jobs/{job}/cancel", {}) == {"count": 1}
        farm.halter("forget", job)
    first = web.json("/api/jobs")
    second = web.json(f"/api/jobs?from={first['next']}")
    assert len(first["jobs"]) == 50 and second["next"] is None
    assert first["jobs"] + second["jobs"] == farm.json("status")[::-1]

    coordinator.stop()
    wait_for(lambda: b'"stopped"' in web.request("/api/farm")[2])
    assert web.json("/api/jobs/1")["id"] == 1
    farm.coordinator().stop()
    shutil.rmtree(farm.dir)
    farm.coordinator()
    farm.submit("--name", "anew", "--", "true")
    assert [job["name"] for job in web.json("/api/jobs")["jobs"]] == ["anew"]


def test_a_slow_request_holds_up_no_other(farm):
    farm.coordinator()
    web = Web(farm)
    farm.execute("mkfifo", "list")
    with closing(http.client.HTTPConnection("127.0.0.1", web.port)) as slow, \
            socket.create_connection(("127.0.0.1", web.port)) as silent:
        silent.sendall(b"GET / HT")
        slow.request("POST", f"/api/jobs?token={web.token}",
                     json.dumps({**JOB, "key": "slow", "options": ["--each-line=list"]}))
        with open(farm.cwd / "list", "w") as lines:  # this returns once the server is reading it
            assert web.json("/api/jobs", {**JOB, "key": "quick"})["id"] == 1
            assert web.json("/api/jobs/1")["state"] == "waiting"
            lines.write("a\nb\n")
        assert json.load(slow.getresponse())["id"] == 2
        web.process.stop(signal.SIGINT).expect(0)
