"""What --timeout leaves of a task's output. Other files have what it does to their own feature."""

from crashing import WORDS
from harness import wait_for
from workloads import script


def test_every_attempt_keeps_its_output(farm, limit):
    limit.start()
    job = farm.submit(*limit.option, "--retries", 1, *script("echo $HALTER_ATTEMPT", "sleep 999"))
    for attempt in (1, 2):
        wait_for(lambda: farm.output(job) == b"%d\n" % attempt, f"attempt {attempt} to print")
        limit.run_out(job)
    assert "time limit" in farm.halter("wait", job, status=124).err
    task = farm.task(job)
    assert (task["reason"], task["exit_code"], task["attempts"]) == ("timeout", None, 2)
    assert [farm.output(job, "--attempt", number) for number in (1, 2)] == [b"1\n", b"2\n"]


def test_what_was_buffered_survives(farm, program, limit):
    limit.start()
    run = farm.spawn_halter("run", *limit.option, "--", program("rescue_deaths"), "never")
    run.wait_until(lambda: "ready\n" in run.err, "it was ready")
    limit.run_out(1)
    assert run.wait(124).stdout == WORDS
