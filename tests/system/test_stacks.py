"""Looking at tasks that are still running: `halter stacks`, and `--line-buffered`."""

import json
import re
from signal import SIGCONT, SIGSTOP

from harness import children, wait_for


def start(farm, program, way, count, *options):
    job = farm.submit("--array", f"0-{count - 1}", *options, "--", program("stacks_subject"), way,
                      "{}")
    wait_for(lambda: all(task["state"] == "running" and task["stdout_size"]
                         for task in farm.tasks(job)))
    return job


def branches(stacks):
    return {branch["function"]: branch["tasks"] for branch in stacks["branches"]}


def test_stacks_merge_across_agents_and_the_odd_one_stands_out(farm, program):
    coordinator, _ = farm.start(slots=4)
    farm.agent(slots=4)
    job = start(farm, program, "hang", 8)
    wait_for(lambda: len(farm.json("stacks", job)["branches"]) == 8)
    text = farm.halter("stacks", job).out
    assert re.sub(r" at \S+", "", text).splitlines() == [
        "[0-7]     stacks_subject:",
        "[0-7]       main",
        "[0-2,4-7]   +- hang",
        "[0-2,4-7]   |  exchange",
        "[0-2,4-7]   |  pause in libc.so.6",
        "[3]         +- hang   <- the odd one out",
        "[3]            straggle",
        "[3]            pause in libc.so.6",
    ]
    assert branches(farm.json("stacks", f"{job}.2-4"))["exchange"] == "2,4"

    coordinator.restart()
    wait_for(lambda: farm.halter("stacks", job).out == text)
    assert {(task["state"], task["attempts"]) for task in farm.tasks(job)} == {("running", 1)}
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    assert "no task of job 1 is running" in farm.halter("stacks", job).err


def test_a_silent_agent_or_keeper_costs_a_bounded_wait_and_a_line(farm, program):
    farm.coordinator()
    healthy, silent, dead = (farm.agent(slots=2) for _ in range(3))
    job = start(farm, program, "hang", 6)
    tasks = farm.tasks(job)
    stuck, sound = (task for task in tasks if task["agent"] == healthy.name)
    [keeper] = (pid for pid in children(healthy.pid) if stuck["pid"] in children(pid))
    farm.kill(keeper, SIGSTOP)
    silent.signal(SIGSTOP)
    dead.kill()
    stacks = farm.json("stacks", job)
    farm.kill(keeper, SIGCONT)
    silent.signal(SIGCONT)

    assert branches(stacks)["main"] == str(sound["id"])
    remarks = {remark["text"]: remark for remark in stacks["remarks"]}
    assert remarks["no stacks: its keeper did not answer in time"]["tasks"] == str(stuck["id"])
    assert remarks[f"no stacks: agent {silent.name} did not answer within 5 s"]["count"] == 2
    assert [remark["count"] for text, remark in remarks.items() if dead.name in text] == [2]
    wait_for(lambda: farm.json("stacks", job)["branches"][0]["count"] == 4)


def test_watching_tells_blocked_spinning_and_polling_from_moving(farm, program):
    farm.start(slots=4)
    job = start(farm, program, "move", 4)
    watch = farm.spawn_halter("stacks", job, "--watch", "--interval", "300ms", "--json")
    expected = {"0": "blocked", "1": "spinning", "2": "polling", "3": "moving"}

    def verdicts():
        return [{remark["tasks"]: remark["kind"] for remark in json.loads(line)["remarks"]}
                for line in watch.out.split("\n")[:-1]]
    watch.wait_until(lambda: expected in verdicts(), "each task's verdict")
    farm.halter("cancel", f"{job}.1-3")
    text = farm.spawn_halter("stacks", f"{job}.0", "--watch", "--interval", "100ms")
    text.wait_until(lambda: re.search(r"^\[0\] +not moving for .*: blocked$", text.out, re.M),
                    "a verdict")
    farm.halter("cancel", job)
    watch.wait(0)
    text.wait(0)


def test_tasks_that_timed_out_show_where_they_were(farm, program, limit):
    limit.start(slots=4)
    job = start(farm, program, "hang", 4, *limit.option)
    limit.run_out(job)
    run = farm.halter("wait", job, status=124)
    assert re.search(r"> #1 +(exchange|straggle) at", run.err) and f"halter stacks {job}" in run.err
    stacks = farm.json("stacks", job)
    assert (branches(stacks)["exchange"], branches(stacks)["straggle"]) == ("0-2", "3")
    assert [(remark["tasks"], remark["kind"]) for remark in stacks["remarks"]] == [("0-3", "saved")]
    assert [(group["tasks"], group["reason"]) for group in farm.json("crashes", job)] == [
        ("0-3", "timeout")]


def test_line_buffered_prints_appear_while_the_task_runs(farm, program):
    python = ("import os, time\nprint('from Python')\n"
              "while not os.path.exists('gate'): time.sleep(0.05)")
    farm.start(slots=7)
    subject = [program("stacks_subject"), "print", 0]
    unasked = farm.submit("--", *subject)
    static = farm.submit("--line-buffered", "--", program("stacks_subject", "-static"), "print", 0)
    commands = [("C", subject),
                ("C", [program("stacks_subject", "-fsanitize=address"), "print", 0]),
                ("C++", [program("stacks_cxx"), "print"]),
                ("Fortran", [program("stacks_fortran"), "print"]),
                ("Python", ["sh", "-c", 'test -t 1 || python3 -c "$0"', python])]
    jobs = {farm.submit("--line-buffered", "--", *command): language
            for language, command in commands}
    for job, language in jobs.items():
        wait_for(lambda: farm.output(job) == f"from {language}\n".encode(), f"{language}'s line")
    assert farm.output(unasked) == b""
    (farm.cwd / "gate").touch()
    for job in (*jobs, static):
        farm.halter("wait", job)
        assert farm.output(job, "--stderr") == b""
    assert farm.output(static) == b"from C\n"
