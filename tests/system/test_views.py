"""The report's views in Chromium: from a saved file, and live."""

import json
import re
import shutil
import sys
from urllib.parse import parse_qs, quote

import pytest
from selenium.webdriver import Keys

from harness import SOURCE, wait_for
from harness.browser import Web
from mpi import one_host, run, wrapper_flags
from views import BUSY, IDLE, OVERHEAD, STEPS, Views

HOSTILE = "</script><img src=x onerror=alert(1)><b>&lt;"

# Four ranks for 10 s. Rank 1 waits from 2 s for a message that rank 0 sends at 6 s, and has it at
# 8 s. Another lies in rank 3's queue from 1 s to 5 s, and one more takes microseconds, at 7 s.
KNOWN = f"""-5 0 0.0 0 0 {len(HOSTILE)} 0 {HOSTILE}
-3 0 0.0 0 0 0
-4 0 6.0 0 0 0
-3 -21 6.0 0 0 3 2 4096 5 1
-4 -21 6.5 0 0 0
-3 -52 2.0 1 0 2 2 5 0
-4 -52 8.0 1 0 3 2 4096 5 0
-3 -21 1.0 2 0 3 2 64 9 3
-4 -21 1.1 2 0 0
-3 -52 4.0 3 0 2 2 9 2
-4 -52 5.0 3 0 3 2 64 9 2
-3 -21 7.000002 2 0 3 2 64 9 3
-4 -21 7.000004 2 0 0
-3 -52 7.000005 3 0 2 2 9 2
-4 -52 7.000008 3 0 3 2 64 9 2
"""


def save(farm, page, *what):
    farm.halter("report", *what, "--format", "html", "-o", "report.html")
    page.open(farm.cwd / "report.html")
    return Views(page, "/")


@pytest.fixture
def known(farm, page):
    def each_rank(*records):
        return "".join(f"{record} {rank} 0 0\n" for rank in range(4) for record in records)
    (farm.cwd / "known.trf").write_text(
        each_rank("-3 -901 0.0") + KNOWN
        + each_rank("-3 -402 9.5", "-4 -402 10.0", "-4 -901 10.0"))
    return save(farm, page, "known.trf")


def lane(rank, ranks=4):
    return (rank + 0.5) / ranks


def query(page):
    return {name: value for name, [value] in parse_qs(page.route.partition("?")[2]).items()}


def test_a_saved_file_draws_a_known_trace(known, page):
    known.show("statistics")
    assert known.rows("statistics") == [
        ["Rank 0", "9 s", "1 s", "0", "1", "4 KiB", "0", "0 bytes"],
        ["Rank 1", "3.5 s", "2.5 s", "4 s", "0", "0 bytes", "1", "4 KiB"],
        ["Rank 2", "9.4 s", "600 ms", "0", "2", "128 bytes", "0", "0 bytes"],
        ["Rank 3", "8.5 s", "1.5 s", "0", "0", "0 bytes", "2", "128 bytes"]]

    known.show("utilisation", time=3)
    assert [known.ink("gantt", time / 10, lane(1) + 0.07) for time in (1, 3, 7, 9)] == [
        BUSY, IDLE, OVERHEAD, BUSY]
    assert [known.ink("count", 0.45, level / 4 + 0.1) for level in range(4)] == [
        IDLE, OVERHEAD, BUSY, BUSY]
    assert known.tooltip("summary", 0.45, 0.4) == [
        "Rank 1", "Busy: 3.5 s (35%)", "Overhead: 2.5 s (25%)", "Idle: 4 s (40%)"]
    assert [known.ink("summary", 0.45, down) for down in (0.2, 0.45, 0.7)] == [IDLE, OVERHEAD, BUSY]
    assert known.tooltip("concurrency", 0.9, 0.5) == ["Busy: 4 ranks", "3.4 s (34%)"]
    assert known.tooltip("kiviat", 0.6, 0.5) == ["Rank 1", "Busy at the clock: 0%", "Mean: 35%"]
    assert known.rows("blame") == [["Rank 0", "4 s"]]

    known.show("communication", time=3)
    assert page.texts("[data-panel=matrix] .value") == ["4 KiB", "128 bytes"]
    assert known.tooltip("spacetime", 0.7, 0.25)[:2] == ["Rank 0 to rank 1", "4 KiB, tag 5"]
    assert known.ink("spacetime", 0.7, 0.25) and not known.ink("spacetime", 0.5, 0.25)
    assert known.tooltip("traffic", 0.7, 0.8)[2] == "4 KiB"
    assert known.tooltip("queues", 0.3, lane(3))[1] == "1 queued"
    assert [known.ink("queues", time / 10, lane(3)) == "sunken" for time in (3, 6)] == [False, True]
    assert known.ink("animation", 0.5, 0.03) == BUSY

    known.show("phases")
    assert [known.ink("phase-gantt", time / 10, 0.05) for time in (5, 7)] == ["series-1", "sunken"]
    assert known.rows("phase-summary") == [[HOSTILE, "1", "6 s", "0%"]]

    known.show("gantt")
    light = page.run("return document.querySelector('[data-panel] canvas').toDataURL()")
    page.theme("dark")
    wait_for(lambda: page.run("return document.querySelector('[data-panel] canvas').toDataURL()")
             != light, "the dark colours")
    assert known.ink("gantt", 0.3, lane(1) + 0.07) == IDLE


def test_one_selection_and_one_clock(known, page):
    known.show("utilisation")
    known.mouse("gantt", (0.3, 0.5), (0.5, 0.5))
    wait_for(lambda: "from" in query(page), "the selection in the address")
    assert [float(query(page)[end]) for end in ("from", "to")] == pytest.approx([3, 5], abs=0.02)
    known.settle()
    assert [known.ink("summary", 0.45, down) for down in (0.2, 0.45, 0.7)] == [IDLE] * 3

    known.mouse("gantt", (0.5, 0.5), (0.6, 0.5), key=Keys.SHIFT)
    wait_for(lambda: float(query(page)["from"]) == pytest.approx(2.8, abs=0.03), "a pan")

    page.driver.refresh()
    page.click(".tabs a", "Communication")
    page.find("[data-panel=matrix]")
    known.settle()
    assert page.texts("[data-panel=matrix] .value") == []
    page.press("0")
    page.find("[data-panel=matrix] .value", "4 KiB")
    known.wheel("spacetime", (0.8, 0.5), -250)
    wait_for(lambda: [round(float(query(page).get(end, 0))) for end in ("from", "to")] == [4, 9],
             "a zoom about the pointer")

    known.show("events", time=5.5)
    for key, time in [(".", "6.00 s"), (".", "6.50 s"), (",", "6.00 s"), (",", "5.00 s")]:
        page.press(key)
        page.find(".report-clock", time)
    page.press("p")
    wait_for(lambda: page.texts(".report-clock") != ["5.00 s"], "the clock to run")
    page.press("p")

    # The calls are all there, and so is the Gantt chart at any zoom. The queues are not.
    known.show("gantt", from_=7, to=7.00001)
    assert [known.ink("gantt", across, lane(2) + 0.07) for across in (0.1, 0.3, 0.5)] == [
        BUSY, OVERHEAD, BUSY]
    assert page.texts(".report-note") == []
    known.show("queues", from_=7, to=7.00001)
    page.find(".report-note", "This file has no detail finer than")
    known.show("statistics", from_=7, to=7.00001)
    page.find(".report-note", "the nearest that this file has")


@pytest.mark.alone
def test_a_traced_and_profiled_job(network, farm, program, page):
    host, _ = one_host(network)
    ring = program("views_ring", f"-I{SOURCE}/agent/probes/trace/include",
                   *wrapper_flags("mpicc", "openmpi"))
    run(host, 3, ring, HOSTILE, options=["--trace", "--profile", "--name", HOSTILE])
    host.halter("down")

    def check(views):
        views.show("statistics")
        assert [row[-4:] for row in views.rows("statistics")] == [["10", "10 KiB"] * 2] * 3
        views.show("matrix")
        assert page.texts("[data-panel=matrix] .value") == ["10 KiB"] * 3
        views.show("phase-summary")
        assert views.rows("phase-summary")[0][:2] == [HOSTILE, "3"]
        views.show("source")
        page.click(".report-source nav button", "views_ring.c:8")
        page.find(".listing [aria-current]", "<img src=x onerror=alert(1)></script>")
        views.show("calls")
        page.click(".report-lead", "MPI_Barrier at views_ring.c:21")
        page.find(".report-inspector [aria-current]", "/* the wait */")

        # Before the first message, rank 1 is idle while rank 0 is busy.
        views.show("events", time=0)
        [sent, *_] = (row[0] for row in views.rows("events") if "Sendrecv" in row[3])
        value, unit = sent.split()
        seconds = float(value) / {"s": 1, "ms": 1000}[unit]
        views.show("gantt", from_=0, to=seconds)
        inks = [views.inks("gantt", lane(rank, 3) + 0.1) for rank in (0, 1)]
        waits = [step for step, pair in enumerate(zip(*inks)) if pair == (BUSY, IDLE)]
        assert waits
        return waits[len(waits) // 2] / STEPS

    saved = save(host, page, 1)
    assert len(saved.visit_every_group()) == 24
    check(saved)
    assert HOSTILE in page.texts("h1")[0]

    web = Web(farm)  # outside the network, where the browser is
    page.open(web, "/jobs/1/report")
    views = Views(page, "/jobs/1/report")
    views.mouse("gantt", (check(views), lane(1, 3)))
    page.find(".report-inspector", "for rank 0")
    page.click(".report-inspector a", "Go to task 1.1")
    assert page.route == "/jobs/1/tasks/1"

    report = f"/api/jobs/1/report/{web.json('/api/jobs/1/report')['edition']}"
    named = SOURCE / "tests/system/programs/views_ring.c"
    assert web.json(f"{report}/source?path={quote(str(named))}")["text"] == named.read_text()
    for path in (__file__, f"{named.parent}/../programs/{named.name}", ""):
        web.json(f"{report}/source?path={quote(path)}", status=403)


def test_a_traces_source_comes_from_the_agent(network, farm):
    node, desk = network.host("node"), network.host("desk")
    node.coordinator("--listen", node.address)
    node.agent(slots=2)
    (farm.root / "far").mkdir()
    source = shutil.copy(SOURCE / "tests/system/programs/views_ring.c", farm.root / "far")
    farm.execute("gcc", "-g", f"-I{SOURCE}/agent/probes/trace/include", source, "-o", "ring",
                 *wrapper_flags("mpicc", "openmpi"), cwd=farm.root / "far")
    run(node, 2, farm.root / "far/ring", "phase", options=["--trace"])
    network.hide(desk, farm.root / "far")
    web = Web(desk)

    def get(path):
        return json.loads(desk.execute(
            sys.executable, "-c", "import sys, urllib.request as request;"
            "sys.stdout.buffer.write(request.urlopen(sys.argv[1]).read())",
            f"{web.origin}/api/jobs/1/report{path}token={web.token}").out)

    text = get(f"/{get('?')['edition']}/source?path={quote(source)}&")["text"]
    assert text == (SOURCE / "tests/system/programs/views_ring.c").read_text()


def test_plain_jobs_side_by_side(farm, page):
    farm.start(slots=2)
    web = Web(farm)
    waiting = farm.submit("--require", "no=such", "--", "true")
    page.open(web, f"/jobs/{waiting}/report")
    page.find(".empty", "No task has started")

    # Task 0 fails once task 1 has begun, and task 1 ends once task 2 has.
    script = ("touch $HALTER_TASK; sleep 0.2; "
              "[ $HALTER_TASK = 2 ] || until [ -e $((HALTER_TASK + 1)) ]; do sleep 0.01; done; "
              "[ $HALTER_TASK != 0 ]")
    farm.halter("run", "--each-line", "-", "--", "sh", "-c", script, status=1,
                input=f"{HOSTILE}\nb\nc\n".encode())
    farm.halter("run", "--", "true")

    views = Views(page, "/jobs/2/report")
    views.show("overview")
    assert views.visit_every_group() >= {"Gantt chart", "Queue", "Summary", "Events"}
    assert [row[0].split(" of ")[0] for row in views.rows("statistics")[2:]] == ["Slot 0", "Slot 1"]
    events = {row[3]: row for row in views.rows("events")}
    assert events[f"Task 0 ({HOSTILE})"][4] == "attempt 1, failed"
    views.show("gantt")
    inks = [set(views.inks("gantt", lane(slot, 2) + 0.15)) for slot in (0, 1)]
    assert sorted("failed" in slot for slot in inks) == [False, True] and BUSY in inks[0] | inks[1]

    page.type("input[name=other]", "3" + Keys.ENTER)
    wait_for(lambda: len(page.texts(".report-figures h3")) == 2, "both runs")
    views.show("count", other=3)
    tops = page.run("return [...document.querySelectorAll('[data-panel] .beside')]"
                    ".map(axis => axis.lastChild.textContent)")
    assert tops == ["2", "2"]
    views.show("changes", other=3)
    assert any(re.fullmatch(r"Wasted, of all slots (\S+ m?s) 0 \+\1", " ".join(row))
               for row in views.rows("changes"))
    page.requests_may_fail = True
    views.show("gantt", other=99)
    page.find(".notice.warning", "99")

    report = f"/api/jobs/2/report/{web.json('/api/jobs/2/report')['edition']}"
    web.json(f"{report}/layers/messages", status=404)
    web.json(f"{report}/layers/activity?size=99999999", status=400)
    assert "reload" in web.json("/api/jobs/2/report/5/layers/activity", status=404)["error"]

    saved = save(farm, page, 2, "--compare", 3)
    saved.settle()
    assert len(page.texts("[data-panel=gantt] canvas")) == 2 and saved.rows("changes")
