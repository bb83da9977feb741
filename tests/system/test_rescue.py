"""What stdio had buffered survives a death by signal, and being watched changes nothing else."""

import shutil
import signal

import pytest

from harness import wait_for

WORDS = b"last words\n"


@pytest.fixture
def farm(farm):
    farm.start()
    return farm


def run(farm, *command, dies_by):
    return farm.halter("run", "--", *command, status=128 + dies_by)


@pytest.mark.parametrize("death, number", [
    ("divide", signal.SIGFPE),
    ("abort", signal.SIGABRT),
    ("sigkill", signal.SIGKILL),
    ("thread", signal.SIGFPE),
    ("last-thread", signal.SIGFPE),
    ("child", signal.SIGFPE),
])
def test_buffered_output_survives_a_crash(farm, program, death, number):
    assert run(farm, program("rescue_deaths"), death, dies_by=number).stdout == WORDS


@pytest.mark.parametrize("flag", ["-static", "-static-pie", "-no-pie"])
def test_it_survives_however_the_program_was_linked(farm, program, flag):
    crash = program("rescue_deaths", flag)
    assert run(farm, crash, "divide", dies_by=signal.SIGFPE).stdout == WORDS


def test_it_survives_from_cout(farm, program):
    assert run(farm, program("rescue_cout"), dies_by=signal.SIGILL).stdout == WORDS


def test_no_instant_crash_is_missed(farm, program):
    result = farm.halter("run", "--array", "1-200", "--", program("rescue_deaths"), "divide",
                         status=128 + signal.SIGFPE)
    assert result.stdout == WORDS * 200


def test_it_survives_a_cancel(farm, program):
    job = farm.submit("--", program("rescue_deaths"), "never")
    wait_for(lambda: farm.output(job, "--stderr") == b"ready\n")
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    assert farm.output(job) == WORDS


def test_it_survives_once_a_halted_task_is_released(farm, program):
    job = farm.submit("--debug", "--", program("rescue_deaths"), "divide")
    farm.wait_for_state(job, "halted")
    farm.halter("release", job)
    farm.halter("wait", job, status=128 + signal.SIGFPE)
    assert farm.output(job) == WORDS


def test_a_program_that_a_wrapper_execs_is_picked_up(farm, program):
    command = ["sh", "-c", 'exec "$0" watched', program("rescue_deaths")]
    assert run(farm, *command, dies_by=signal.SIGABRT).stdout == WORDS


@pytest.mark.parametrize("how", ["exec", "thread-exec"])
def test_the_watch_follows_an_exec(farm, program, how):
    command = [program("rescue_deaths"), how, program("rescue_deaths", "-static"), "abort"]
    assert run(farm, *command, dies_by=signal.SIGABRT).stdout == WORDS


def test_a_line_that_was_printed_twice_arrives_twice(farm, program):
    assert run(farm, program("rescue_deaths"), "repeat", dies_by=signal.SIGSEGV).stdout == WORDS * 2


def test_what_would_not_have_reached_stdout_is_not_added(farm, program):
    assert run(farm, program("rescue_deaths"), "redirect", dies_by=signal.SIGABRT).stdout == b""
    assert farm.halter("run", "--", program("rescue_deaths"), "_exit", status=3).stdout == b""


def assert_numbers_in_order(farm, job):
    farm.halter("output", job, "-o", "outputs")
    outputs = [path.read_bytes() for path in (farm.cwd / "outputs").iterdir()]
    longest = max(map(len, outputs))
    numbers = b"".join(b"%0200d\n" % number for number in range(longest // 201 + 1))
    assert longest > 4096
    assert [len(output) for output in outputs if not numbers.startswith(output)] == []


@pytest.mark.parametrize("how", ["plain", "handler", "thread", "large"])
def test_no_byte_is_repeated_by_a_death_in_mid_write(farm, program, how):
    job = farm.submit("--array", "500-2000:37", "--", program("rescue_flood", "-O2"), how, "{}")
    farm.halter("wait", job, status=128 + signal.SIGALRM)
    assert_numbers_in_order(farm, job)


@pytest.mark.alone
def test_no_byte_is_repeated_by_a_time_limit(farm, program):
    flood = [program("rescue_flood", "-O2"), "thread", 0]
    job = farm.submit("--array", "1-60", "--timeout", "3ms", "--", *flood)
    farm.halter("wait", job, status=124)
    assert_numbers_in_order(farm, job)


@pytest.mark.parametrize("call", ["write", "writev", "sendmsg", "recv", "handled"])
def test_an_ignored_signal_cuts_no_transfer_short(farm, program, call):
    job = farm.submit("--", program("watch_calls"), call)
    farm.halter("wait", job, status=128 + signal.SIGABRT)
    assert farm.output(job, "--stderr") == b"undisturbed\n"
    assert farm.output(job) == b"still watched\n"


@pytest.mark.parametrize("call", ["epoll", "threads", "sigtimedwait"])
def test_ignored_signals_neither_interrupt_a_wait_nor_keep_it_from_timing_out(farm, program, call):
    job = farm.submit("--", program("watch_calls"), call)
    farm.halter("wait", job, status=128 + signal.SIGABRT)
    assert farm.output(job, "--stderr") == b"undisturbed\n"


def tracing(farm, *args):
    return farm.halter("run", *args).out.split()[0]


@pytest.mark.parametrize("flags, expected", [
    ([], "traced"),
    (["-s"], "untraced"),
    (["-DUSES_PTRACE"], "untraced"),
    (["-fsanitize=address"], "untraced"),
    (["-fsanitize=address", "-static-libasan"], "untraced"),
    (["-fsanitize=leak"], "untraced"),
])
def test_only_programs_that_do_not_mind_are_watched(farm, program, flags, expected):
    subject = program("watch_status", *flags)
    assert tracing(farm, "--", subject) == expected
    assert tracing(farm, "--", program("rescue_deaths"), "exec", subject) == expected


def test_a_preloaded_leak_checker_is_left_alone(farm, program):
    library = farm.execute("gcc", "-print-file-name=liblsan.so").out.strip()
    preload = ["--env", f"LD_PRELOAD={library}"]
    assert tracing(farm, *preload, "--", program("watch_status")) == "untraced"


def test_a_rebuilt_program_is_judged_afresh(farm, program):
    for flags, expected in (["-s"], "untraced"), ([], "traced"):
        shutil.copy(program("watch_status", *flags), farm.cwd / "subject")
        assert tracing(farm, "--", "./subject") == expected


def test_a_setuid_program_keeps_its_privilege(stranger, program):
    shutil.copy(program("watch_status"), stranger.cwd / "subject")
    (stranger.cwd / "subject").chmod(0o4755)
    expected = stranger.execute("./subject", "a b", env={"WORD": "w"}).out
    assert expected == "untraced\n0\na b\nw\n"
    stranger.start()
    for wrapper in [], [program("rescue_deaths"), "exec"]:
        assert stranger.halter("run", "--env", "WORD=w", "--", *wrapper, "./subject",
                               "a b").out == expected


def test_tasks_run_where_ptrace_is_forbidden(farm, program):
    # In a sanitized build, the leak checker needs ptrace itself.
    farm.spawn(program("watch_forbid"), farm.executable, "agent", "--name", "confined",
               env={"LSAN_OPTIONS": "detect_leaks=0"})
    wait_for(lambda: "confined" in farm.agents())
    there = ["--agent", "confined", "--", program("watch_status")]
    assert tracing(farm, *there) == "untraced"
    assert "ptrace is forbidden" in farm.halter("run", "--debug", *there, status=126).err
