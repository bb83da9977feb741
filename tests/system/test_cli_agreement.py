"""Commands agree on sets, mistakes and JSON. They are found in the help, so a new one is covered.

tests/unit/jobs/test_grammar.c does the same for all that needs no farm."""

import re

from harness import SOURCE


def all_help(farm):
    """By each command's name."""
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +\w", farm.halter("help").out, re.MULTILINE)
    return {name: farm.halter("help", *name.split()).out for name in names}


def taking(helps, operand):
    return [name for name, text in helps.items()
            if re.search(rf"Usage:\n  halter {name} \[?{operand}\b", text)]


def refusal(farm, *words):
    result = farm.halter(*words, status=125)
    assert result.out == "" and re.fullmatch(r"halter: .*\n", result.err), result
    return result.err


def test_sets_and_jobs_are_read_and_refused_alike(farm):
    helps = all_help(farm)
    sets, jobs = taking(helps, "SET"), taking(helps, "JOB")
    assert {"cancel", "debug", "stacks"} <= set(sets) and {"wait", "status", "add"} <= set(jobs)

    def refusals(names, operand):
        return {refusal(farm, name, operand, *["--", "true"] * (name == "add")) for name in names}

    [message] = refusals(sets + jobs, 1)
    assert f"there is no farm in {farm.dir}" in message and "`halter up`" in message
    farm.halter("run", "--array", "0-15,20", "--fetch", "f", "--", "touch", "f")
    assert refusals(sets + jobs, 2) == {
        "halter: there is no job 2 (`halter status` lists them)\n"}
    for operand in ("1.16", "1.3-1", "1.", "first"):
        [message] = refusals(sets, operand)
        assert operand.split(".")[-1] in message
    for name in jobs:
        [message] = refusals([name], "last.3")
        assert f"`halter {name}` takes a whole job: write last, not last.3" in message

    for name in sets:
        for form in ("1", "last.3", "1.0-15:5,20"):
            result = farm.halter(name, form, "--state", "held,halted", status=None)
            # Finding no task is a failure only for the command that would have stayed with it.
            assert result.returncode == (125 if name == "debug" else 0), result


def test_a_job_without_tasks_is_said_to_have_none(farm):
    farm.submit("--open")
    for name, status in (("tasks", 0), ("explain", 0), ("debug", 125)):
        assert farm.halter(name, 1, status=status).err == "halter: job 1 has no tasks\n"


def test_a_list_is_debugged_as_it_would_be_run(farm):
    def debug(*args, **options):
        return farm.halter("debug", "--batch", "-ex", "continue", *args, **options)

    assert "[b] b\n" in debug("--each-line", "-", "--", "echo", "{}", input="a\nb\n").out
    assert "planned\n" in debug("--from", "-", input='{"command": ["echo", "planned"]}').out
    assert "has no tasks" in debug("--from", "-", input="", status=125).err


def test_a_folder_for_fetched_files_is_not_passed_over_in_silence(farm):
    assert "-o is for the files" in farm.halter("run", "-o", "out.txt", "--", "true").err


def test_a_submission_whose_id_cannot_be_printed_says_what_it_is(farm):
    error = farm.shell("halter submit -- true >/dev/full", status=125).err
    assert "job 1 was submitted" in error and "cannot write to stdout" in error


# What a field of this name is, wherever it is not null.
TYPES = {
    r"job|id|pid|line|exit_code|attempts?|count|example|thread|leftovers": int,
    r".*_size|.*memory|bytes": int,
    r".*_time": (int, float),
    r"state|reason|signal|kind|name|agent|host|file|function|message|command|.*address": str,
}


def fields(value):
    """Each name and value, at any depth."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield name, member
            yield from fields(member) if name != "counts" else ()
    elif isinstance(value, list):
        for item in value:
            yield from fields(item)


def test_json_is_documented_and_alike_in_every_listing(farm, program):
    farm = farm.with_env(HALTER_DIR=None)
    farm.halter("up", "--slots", 2)
    job = farm.submit("--on-crash", "hold", "--", program("crash_subject"), "segv")
    farm.wait_for_state(job, "held")

    reference = (SOURCE / "docs/commands.md").read_text()
    helps = all_help(farm)
    listings = [name for name, text in helps.items() if "\n  --json " in text]
    # These have their fields checked where they have something to show.
    for name in set(listings) - {"alloc slurm", "alloc sge", "alloc list", "doctor", "report"}:
        operands = [job] if name in taking(helps, "(SET|JOB)") else []
        found = list(fields(farm.json(name, *operands)))
        assert found, name
        assert not operands or name == "status" or ("job", job) in found, name
        for field, value in found:
            assert f"`{field}`" in reference, f"{name}: {field}"
            assert value != "", f"{name}: {field} should be null"
            for pattern, kind in TYPES.items():
                if re.fullmatch(pattern, field) and value is not None:
                    assert isinstance(value, kind), f"{name}: {field}"
        for redirection in (">/dev/full", ">&-"):
            failed = farm.shell(f"halter {name} {job if operands else ''} --json {redirection}",
                                status=125)
            assert "cannot write to stdout" in failed.err
