"""Jobs made from lists: --each-line, -0 and --from; and open jobs, which take more."""

import json
import re
import subprocess

from harness import SOURCE, wait_for
from workloads import AWAIT_GO, go

LINES = ["plain", " two  spaces ", "it's \"quoted\" \\", "$(touch pwned); *", "-n", "{}", "数据 é"]


def json_lines(*tasks):
    return "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)


def shell(script, **keys):
    return {"command": ["sh", "-c", script], **keys}


def test_a_line_arrives_whole_however_the_list_was_saved(farm):
    farm.start()
    show = ["sh", "-c", 'printf "%s|%s|%s\\n" $HALTER_TASK "$1" "$HALTER_INPUT"', "sh", "<{}>"]
    expected = "".join(f"{task}|<{line}>|{line}\n" for task, line in enumerate(LINES))
    for saved in ("\n".join(LINES).encode(),
                  ("\r\n \r\n".join(LINES) + "\r\n").encode("utf-8-sig"),
                  ("\r\n".join(LINES) + "\r\n").encode("utf-16")):
        run = farm.halter("run", "--each-line", "-", "--keep-order", "--", *show, input=saved)
        assert run.out == expected
    assert farm.column("last", "input") == LINES
    assert not (farm.cwd / "pwned").exists()

    (farm.cwd / "list").write_bytes(b"caf\xe9\r\n\0 \0")
    run = farm.halter("run", "-0", "--each-line", "list", "--keep-order", "--",
                      "printf", "[%s]", "{}")
    assert run.stdout == b"[caf\xe9\r\n][ ]"


def test_a_task_is_known_by_its_line(farm):
    farm.start()
    run = farm.halter("run", "--each-line", "-", "--label", "--keep-order", "--", "sh", "-c",
                      "echo out; [ $HALTER_TASK = 0 ]", input="a.csv\nb\x1b[2J.csv\n", status=1)
    assert run.out == "[a.csv] out\n[b\\x1b[2J.csv] out\n"
    assert "task 1.1 (b\\x1b[2J.csv) exited with status 1" in run.err
    assert re.search(r"^1\.1 +b\\x1b\[2J\.csv +failed", farm.halter("tasks", 1).out, re.M)
    assert "(b\\x1b[2J.csv)" in farm.halter("status", 1).out


def test_a_long_line_is_kept_whole(farm):
    lines = ["short", "x" * 100_000, "y" * 4000, "z"]
    run = farm.halter("run", "--each-line", "-", "--keep-order", "--", "echo", "{}",
                      input="\n".join(lines))
    assert run.out.split() == lines == farm.column(1, "input")


def test_a_placeholder_in_a_script_is_refused_with_a_command_that_works(farm):
    refused = farm.halter("run", "--each-line", "-", "--", "env", "A=1", "bash", "-ec",
                          "echo {} '{}'", input="x\n", status=125)
    assert not farm.dir.exists()
    command = re.search(r"instead: (.*)", refused.err)[1]
    assert '"$HALTER_INPUT"' in command
    assert farm.shell(f"halter run --each-line - -- {command}", input="a;  b\n").out == \
        "a;  b a;  b\n"


def test_an_empty_list_is_a_job_that_succeeds(farm):
    run = farm.halter("run", "--each-line", "-", "--keep-order", "--", "false", input="\r\n")
    assert run.out == "" and "stdin is empty" in run.err
    job = farm.submit("--from", "/dev/null")
    farm.halter("run", "--after", job, "--", "true")
    assert farm.status(job)["state"] == "succeeded" and farm.tasks(job) == []


def test_a_long_list_survives_its_coordinator(farm):
    coordinator = farm.coordinator()
    job = farm.submit("--each-line", "-", "--", "echo", "{}",
                      input="".join(f"line {n}\n" for n in range(25_000)))
    farm.halter("cancel", f"{job}.1-9998,10001-24998")
    coordinator.restart()
    farm.agent()
    farm.halter("wait", job, status=130)
    assert farm.output(job) == b"line 0\nline 9999\nline 10000\nline 24999\n"


def test_each_line_of_json_has_its_own_task(farm):
    farm.start("--tag", "disk=ssd", slots=4)
    (farm.cwd / "sub").mkdir()
    (farm.cwd / "data").write_text("sent\n")
    tasks = json_lines(
        shell("cat sub/first second", name="last", after=["é", 2]),
        shell("echo $A $B $HALTER_CPUS $PWD > first", name="é", cwd="sub", env={"B": 7}, cpus=3.0,
              require="disk=ssd", memory=None),
        shell("echo $A $B $HALTER_CPUS > second", after="é", exclusive=True),
        {"input": "in put"},
        shell("cp data made", send="data", fetch=["made"]))
    run = farm.halter("run", "--from", "-", "--env", "A=a", "--env", "B=b", "--label",
                      "--keep-order", "--", "echo", "{}", input=tasks.encode("utf-16"))
    assert run.out == f"[last] a 7 3 {farm.cwd}/sub\n[last] a b 4\n[in put] in put\n"
    assert (farm.cwd / "1.4/made").read_text() == "sent\n"
    assert farm.column(1, "name") == ["last", "é", None, None, None]
    assert farm.task(1, 4)["command"] == "sh -c 'cp data made'"


def test_a_bad_line_is_named_and_nothing_is_submitted(farm):
    good = '{"command": ["true"], "name": "a"}'
    for line, words in [
            ('{"command": ["true"],}', "column 22"),
            ('["true"]', "one object"),
            ('{"command": ["true"], "cpu": 2}', '"cpu" is not one of'),
            ('{"command": ["true"], "cpus": 1, "cpus": 2}', "duplicate"),
            ('{"command": "sleep 1"}', "list of strings"),
            ('{"command": ["sleep", 0.10]}', "list of strings"),
            ('{"command": []}', "empty"),
            ('{"command": ["a\\u0000b"]}', "u0000"),
            ('{"name": "b"}', 'either a "command"'),
            ('{"input": "x"}', "no command"),
            ('{"command": ["true"], "cpus": 0}', "from 1 to 4096"),
            ('{"command": ["true"], "gpus": -1}', "whole number"),
            ('{"command": ["true"], "memory": 4000}', "4000M"),
            ('{"command": ["true"], "require": ["ssd"]}', "KEY=VALUE"),
            ('{"command": ["true"], "env": {"A=B": "c"}}', "not the name of a variable"),
            ('{"command": ["true"], "after": "b"}', 'no task is called "b"'),
            ('{"command": ["true"], "after": 3}', "no task 3"),
            ('{"command": ["true"], "after": 1}', "itself"),
            (good, 'called "a" too')]:
        error = farm.halter("submit", "--from", "-", status=125,
                            input=f'{good}\r\n\r\n{line}\r\n{{"command": ["true"]}}').err
        assert "stdin, line 3: " in error and words in error
    assert not farm.dir.exists()


def test_lists_and_options_that_make_no_sense_are_refused(farm):
    for args, words in [
            (["--each-line", "missing"], "cannot read missing"),
            (["--each-line", "."], "Is a directory"),
            (["--each-line", "/dev/zero"], "line 1: it has a NUL"),
            (["--each-line", "-", "--array", "1-2"], "only one"),
            (["--each-line", "-", "--stdin", "-"], "both"),
            (["-0"], "--each-line"),
            (["--open", "--array", "1-2"], "cannot be open"),
            (["--priority", "high"], "whole number"),
            (["--after", "3.1"], "names no job"),
            (["--memory", "4000"], "4000M")]:
        assert words in farm.halter("submit", *args, "--", "true", status=125).err
    endless = farm.shell("tr '\\0' x < /dev/zero | halter submit --each-line - true", status=125)
    assert "line 1: it is over the limit of 128 KiB" in endless.err
    assert not farm.dir.exists()


def test_the_manual_s_plan_waits_and_fails_in_order(farm):
    plan = re.search(r"```json\n(.*?)```", (SOURCE / "docs/jobs.md").read_text(), re.DOTALL)[1]
    farm.start("--memory", "8G", "--gpus", 1, slots=8)
    (farm.cwd / "mesh").write_text(f"#!/bin/sh\n{AWAIT_GO}\nexit 3\n")
    (farm.cwd / "mesh").chmod(0o755)
    job = farm.submit("--from", "-", input=plan)
    farm.wait_for_state(job, "running")
    assert re.search(r"slow +waiting .* waits for task 1\.0", farm.halter("tasks", job).out)
    go(farm)
    assert "task 1.0 (mesh) exited with status 3" in farm.halter("wait", job, status=3).err
    assert farm.column(job, "reason") == ["exit"] + ["dependency"] * 3

    cycle = json_lines(shell("", name="hen", after="egg"), shell("", name="egg", after="hen"))
    error = farm.halter("submit", "--from", "-", input=cycle, status=125).err
    assert "hen" in error and "egg" in error
    assert len(farm.json("status")) == 1


def test_an_open_job_takes_tasks_from_many_at_once(farm):
    coordinator, _ = farm.start(slots=4)
    job = farm.submit("--open", "--each-line", "-", "--", "echo", "job's", "{}", input="a\n")
    farm.halter("add", job, "--each-line", "-", input="b\n")
    farm.halter("add", job, "--each-line", "-", "--", "echo", "own", "{}", input="c\n")
    coordinator.restart()
    farm.halter("add", job, "--cpus", 3, "--", "printenv", "HALTER_CPUS")

    # Each has learnt the job's size by the time that it reads its list, so two must give way.
    adders = [farm.spawn_halter("add", job, "--from", "-", stdin=subprocess.PIPE) for _ in "xyz"]
    for name, adder in zip("xyz", adders):
        adder.write("\n" * 200_000 + json_lines(shell(f"sleep 0.1; echo {name} > {name}", name="w"),
                                                shell(f"cat {name}", after=["w", 0])))
    for adder in adders:
        adder.popen.stdin.close()
        adder.wait(0)
    wait_for(lambda: farm.status(job)["counts"]["succeeded"] == 10, "all ten to succeed")
    assert farm.status(job)["open"] and farm.status(job)["end_time"] is None

    farm.halter("close", job)
    farm.halter("close", job)
    farm.halter("wait", job)
    assert farm.output(job) == b"job's a\njob's b\nown c\n3\nx\ny\nz\n"
    assert "no more tasks" in farm.halter("add", job, "--", "true", status=125).err
