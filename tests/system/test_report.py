"""`halter report` on traces: faults planted in real MPI programs, and broken folders."""

import json
import re

import pytest

from harness import BUILD, wait_for
from mpi import one_host, run, wrapper_flags
from sources import line_marked


def line_of(mark):
    return line_marked(mark, "mpi_planted.c")


def words(result):
    return " ".join(result.out.split())


@pytest.mark.alone
def test_a_late_sender_is_blamed_on_its_rank_and_line(network, program):
    host, _ = one_host(network)
    planted = program("mpi_planted", *wrapper_flags("mpicc", "openmpi"))
    for milliseconds in (0, 300):
        run(host, 3, planted, "late", milliseconds, options=["--trace"])

    mpi = host.json("report", 2)["mpi"]
    assert mpi["messages"] == [{"from": 1, "to": 0, "count": 3, "bytes": 12},
                               {"from": 2, "to": 1, "count": 3, "bytes": 12}]
    clocked = sum(map(float, host.output(2).split()))
    assert mpi["calls"]["MPI_Recv"]["count"] == 6
    assert mpi["calls"]["MPI_Recv"]["seconds"] == pytest.approx(clocked, rel=0.2)

    # Rank 0 waits for rank 1, which is only passing the message on.
    worst = next(wait for wait in mpi["waits"] if wait["kind"] == "late sender")
    assert (worst["blamed"]["rank"], worst["blamed"]["line"]) == (2, line_of("late"))
    assert (worst["waiting"]["line"], worst["blamed"]["function"]) == (line_of("kept"), "be_late")
    assert worst["seconds"] > clocked / 2
    assert any((site["rank"], site["line"]) == (2, line_of("late"))
               and site["compute_seconds"] > 0.5
               for site in mpi["critical_path"]["sites"])
    assert (mpi["deadlock"], mpi["pending"], mpi["unmatched"]["sites"]) == (None, [], [])

    text = host.halter("report", "last")
    assert re.search(r"Findings .*- Late sender: [^-]* waiting for rank 2 to reach MPI_Send at "
                     rf"mpi_planted.c:{line_of('late')}\.", words(text))
    assert max(map(len, text.out.splitlines())) <= 100

    changes = host.halter("report", 2, "--compare", 1)
    assert changes.out.startswith("Changes from job 1 (")
    assert re.search(r"MPI_Recv in be_late [\d.]+ \w+ [\d.]+ \w+ \S+ 6 6 ", words(changes))


def test_a_deadlock_is_named_while_it_lasts_and_once_it_is_cancelled(network, program):
    host, _ = one_host(network)
    planted = program("mpi_planted", *wrapper_flags("mpicc", "mpich"))
    job = host.submit("--mpi", 3, "--oversubscribe", "--trace", "--", planted, "deadlock")

    def is_named():
        deadlock = (host.json("report", job)["mpi"] or {}).get("deadlock")
        return deadlock and all(rank["line"] for rank in deadlock["stuck"])

    wait_for(is_named)
    assert "The job has not ended" in host.halter("report", job).out
    host.halter("cancel", job)
    host.halter("wait", job, status=130)

    mpi = host.json("report", job)["mpi"]
    assert mpi["deadlock"]["cycle"] == [0, 1, 2]
    assert [(each["rank"], each["peer"], each["tag"], each["line"]) for each in mpi["pending"]] == [
        (rank, (rank + 1) % 3, 7, line_of("stuck")) for rank in range(3)]
    assert ("Findings - Deadlock, in the cycle 0 -> 1 -> 2 -> 0: rank 0 waits in MPI_Recv at "
            f"mpi_planted.c:{line_of('stuck')} for rank 1 to send (tag 7)"
            ) in words(host.halter("report", job))


def test_a_folder_gives_what_it_can(farm):
    made = farm.execute(BUILD / "tests/bench/make_trace", "run", 34, 6000, "halo", "drift")
    calls, messages = map(int, made.out.split())
    whole = farm.json("report", "run")
    assert sum(each["count"] for each in whole["mpi"]["calls"].values()) == calls
    assert sum(each["count"] for each in whole["mpi"]["messages"]) == messages
    assert whole["mpi"]["clock_repair_seconds"] > 0 and whole["notes"] == []
    assert "and 26 more" in farm.halter("report", "run").out
    assert " more\n" not in farm.halter("report", "run", "--all").out

    folder = farm.cwd / "run"
    (folder / "3.trace").unlink()
    (folder / "4.trace").write_text("something else")
    (folder / "5.trace").write_bytes((folder / "5.trace").read_bytes()[:1000])
    (folder / "._6.trace").write_text("what an archive from macOS holds")
    farm.halter("report", "run/", "-o", "report.json")
    report = json.loads((farm.cwd / "report.json").read_text())
    assert report["notes"] == ["4.trace: it is not one of Halter's traces. It is left out.",
                               "There is no trace of ranks 3-4.",
                               "The trace of rank 5 stops before the end of MPI_Finalize."]
    assert report["mpi"]["unmatched"] == {"sends": 0, "receives": 0, "sites": []}
    assert report["mpi"]["messages"][:6] == whole["mpi"]["messages"][:6]
    assert "no trace of ranks 0-6,8-33" in farm.halter("report", "run/7.trace").out


def test_mistakes_are_explained(farm):
    (farm.cwd / "empty").mkdir()
    (farm.cwd / "notes.txt").write_text("hello\n")
    for arguments, message in [
            (["nothing"], "'nothing' is neither a job nor a file"),
            (["./nothing"], "cannot read ./nothing: No such file"),
            (["empty"], "empty holds no traces"),
            (["notes.txt"], "neither one of Halter's traces nor a PICL trace"),
            (["/dev/null"], "not an ordinary file"),
            (["3.1"], "takes a whole job"),
            (["3", "--format", "pdf"], "'pdf' is not text, json"),
            (["3", "--format", "otf2"], "name it with -o"),
            (["3", "--format", "picl", "--compare", "2"], "takes no --compare")]:
        result = farm.halter("report", *arguments, status=125)
        assert message in result.err and result.out == ""


def test_a_files_ending_chooses_the_format_unless_one_is_named(farm):
    farm.halter("run", "--", "true")
    farm.halter("report", "last", "-o", "run.html")
    assert "<html" in farm.path("run.html").read_text()
    farm.halter("report", "last", "--format", "text", "-o", "run.json")
    assert farm.path("run.json").read_text().startswith("Report on job 1")
