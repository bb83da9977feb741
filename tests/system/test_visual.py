"""The visual debugger, and the unattended report as a page, in Chromium."""

import csv
import shutil
from urllib.parse import quote

from selenium.webdriver import ActionChains, Keys

from grouping import batch, line_of
from harness import SOURCE, wait_for
from harness.browser import Web
from mpi import YIELDING
from sources import PROGRAMS, line_with

PLATE = SOURCE / "examples/mpi/plate.c"
MARKUP = "</script><img src=x onerror=alert(1)>"

# As a file's name. It would be a place with a condition, if gdb took it for more than that.
HOSTILE = "<img src=x> b.c:1 if 0, -line 2 $x.c"

PIXEL = """const [canvas, across, down] = arguments;
return [...canvas.getContext("2d").getImageData(
    34 + across * (canvas.width - 34), down, 1, 1).data].slice(0, 3);"""


def subject_line(mark):
    return line_of(mark, "visual_subject.c")


def build_subject(farm, folder):
    """Its source is known to the compiler by a path with a link in it."""
    folder.mkdir()
    (farm.root / "link").symlink_to(folder)
    shutil.copy(PROGRAMS / "visual_subject.c", folder / HOSTILE)
    farm.execute("gcc", "-g", "-o", "subject", farm.root / "link" / HOSTILE)
    return farm.cwd / "subject"


def await_tasks(page, tasks, line):
    page.find(f".listing-line[data-line='{line}'] [data-tasks='{tasks}']")
    page.find(".debugger-bench[aria-busy=false]")


def await_value(page, pane, name, text):
    row = f".debugger-{pane} [data-key='{name}']"
    wait_for(lambda: page.texts(f"{row} .gist") == [text], f"{name} to be {text}")
    return row


def await_unattached(farm, job):
    def is_free(task):
        return task["state"] == "halted" and task["debug"] and not task["debug"]["attached"]
    wait_for(lambda: all(map(is_free, farm.tasks(job))), "the tasks to be halted and free")


def enter(page, label, text):
    page.type(f"input[aria-label='{label}']", text + Keys.ENTER)
    page.press(Keys.ESCAPE)


def states(page):
    return page.run("return [...document.querySelectorAll('.debugger-cells > div')]"
                    ".map(cell => cell.dataset.state)")


def test_eight_ranks_are_stepped_from_the_launch_form(farm, page):
    farm.start()
    farm.execute("mpicc.mpich", "-g", "-o", "plate", PLATE)
    # With shared memory alone, MPICH listens on no interface.
    page.open(Web(farm.with_env(UCX_TLS="sm,self", **YIELDING)), "/launch")
    for name, text in {"program": "./plate", "mpi": "8", "more": "--oversubscribe"}.items():
        page.type(f"[name={name}]", text)
    page.click("label", "Debug")
    page.click("form button.primary")
    await_tasks(page, "0-7", line_with("MPI_Init", PLATE))

    line = line_with("double change = relax()", PLATE)
    page.click(f".listing-line[data-line='{line}'] .gutter")
    page.find(f".listing-line[data-line='{line}'][data-point=on]")
    page.press("c")
    await_tasks(page, "0-7", line)
    assert states(page) == ["held"] * 8
    await_value(page, "locals", "size", "8")
    row = await_value(page, "locals", "first_row", "0 … 42")
    assert page.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                    f"{row} rect") == [f"Task {rank}: {6 * rank}" for rank in range(8)]

    page.press("s")
    await_tasks(page, "0-7", line_with("double change = 0", PLATE))
    wait_for(lambda: page.texts(".debugger-stacks .what code") == ["main", "relax"], "the tree")
    page.click(".debugger-stacks .what", "main")
    await_value(page, "locals", "step", "0")
    page.press("d", "f")
    page.find(".debugger-log .debugger-answers", "Returned 400")
    await_tasks(page, "0-7", line)
    page.press("n")
    await_tasks(page, "0-7", line + 2)

    # Only ranks 2 and 5 have a spot: the first at 100 degrees, and the second at 70.
    enter(page, "Watch", "heat[3][14]")
    await_value(page, "watches", "heat[3][14]", "0 … 50")
    page.click("#debugger-task-2")
    await_value(page, "locals", "rank", "2")
    page.press("n")
    page.find(".debugger-status", "running")  # in a collective, without the rest
    assert states(page) == ["halted"] * 2 + ["running"] + ["halted"] * 5
    page.press("a", "n")
    await_tasks(page, "0-7", line + 3)
    ActionChains(page.driver, duration=0).drag_and_drop(
        page.find("#debugger-task-1"), page.find("#debugger-task-4")).perform()
    await_value(page, "locals", "rank", "1 … 4")
    page.press("a")
    enter(page, "Focus", "first_row > 30")
    await_value(page, "locals", "rank", "6 … 7")

    page.driver.refresh()
    await_tasks(page, "0-7", line + 3)
    await_value(page, "watches", "heat[3][14]", "0")
    assert page.texts(".debugger-cells [aria-selected=true]") == ["6", "7"]
    enter(page, "Command", "on all set var step = 399")  # the last
    enter(page, "Command", "on all print above")
    page.find(".debugger-console .debugger-extremes", "max 6")
    page.click("[role=tab]", "Output")
    lines = ["rows 36 to 41", "rows 42 to 47"]
    wait_for(lambda: sorted(page.texts(".debugger-output code")) == lines, "the focus's output")
    page.click("button", "Detach")
    farm.halter("wait", 1)
    page.find(".notice", "run on without a debugger")


def test_sources_come_from_the_agent_and_all_stays_text(farm, page, small_disk):
    farm.start(slots=4)
    folder = farm.root / "it's mine"
    program = build_subject(farm, folder)
    (folder / "secret.c").write_text("secret")
    job = farm.submit("--debug", "--array", "0-2", "--", program)
    web = Web(small_disk(folder, "1M").farm)  # to which that folder is empty
    page.open(web, f"/jobs/{job}/debug")
    page.find(".listing-line", MARKUP)
    assert page.texts(".debugger-source select") == [HOSTILE]

    source = f"/api/jobs/{job}/debugger/source?path="
    assert MARKUP in web.json(source + quote(str(folder / HOSTILE)))["text"]
    web.json(f"/api/jobs/{job}/debugger",
             {"action": "break", "path": str(folder / "secret.c"), "line": 1})
    for path in [folder / "secret.c", f"{folder / HOSTILE}/../secret.c", farm.client_access,
                 program, PLATE, HOSTILE, ""]:
        assert "names no such file" in web.json(source + quote(str(path)), status=403)["error"]
    for wrong in [{}, {"action": "fly"}, {"action": "break", "line": "7"},
                  {"action": "command", "text": "next\nkill"}]:
        web.json(f"/api/jobs/{job}/debugger", wrong, status=400)

    for command in [f"break {subject_line('fill')} if i == 0", "commands", "silent", "end", "c"]:
        web.json(f"/api/jobs/{job}/debugger", {"action": "command", "text": command})
    await_tasks(page, "0-2", subject_line("fill"))
    page.save_downloads_in(farm.cwd)
    enter(page, "Command", "save task.csv task")
    saved = farm.cwd / "task.csv"
    wait_for(lambda: saved.exists() and saved.read_text().count("\n") == 4, "the download")
    with saved.open() as table:
        assert [row["value"] for row in csv.DictReader(table)] == ["0", "1", "2"]

    page.click(f".listing-line[data-line='{subject_line('call')}'] code")
    page.press("r")
    await_tasks(page, "0-2", subject_line("call"))
    page.find(".debugger-locals .gist", MARKUP)
    page.click("[role=tab]", "Output")
    page.find(".debugger-output code", MARKUP + r"\x1b[31m\xff from a task")

    page.click("[role=tab]", "Array")
    enter(page, "Array", "samples")
    canvas = page.find("canvas[aria-label='samples in 3 tasks, 0 to 23']")
    viridis_ends, not_finite = [[68, 1, 84], [253, 231, 37]], [255, 45, 120]
    assert [page.run(PIXEL, canvas, 0.1, 10), page.run(PIXEL, canvas, 0.9, 66)] == viridis_ends
    assert page.run(PIXEL, canvas, 0.9, 40) == not_finite
    ActionChains(page.driver).move_to_element_with_offset(
        canvas, canvas.size["width"] // 4 - 20, 66 - canvas.size["height"] // 2).perform()
    page.find(".debugger-reading", "task 2: [2] = 22")

    page.press("c")
    await_tasks(page, "2", subject_line("crash"))
    wait_for(lambda: states(page) == ["succeeded", "succeeded", "failed"], "the others to end")
    page.find(".debugger-stacks .what", f"fetch {HOSTILE}")
    assert page.run("return document.querySelectorAll('img').length") == 0
    page.requests_may_fail = True
    web.process.stop().expect(0)
    page.find(".debugger-door", f"halter debug {job}")


def check_unattended_report(farm, page):
    program = build_subject(farm, farm.root / "sources")
    batch(farm, "--report", "run.html", "--array", "0-2", "--", program, status=139,
          script=[f"trace {subject_line('fill')} i"])
    shutil.rmtree(farm.root / "sources")
    page.open(farm.cwd / "run.html")
    page.find(".debugger-title", "exit status 139")
    page.find(".debugger-finding", f"Received SIGSEGV, Segmentation fault, fetch at {HOSTILE}")
    page.find(".debugger-finding .listing-line[data-state=failed]", "return *cell;")
    page.find(".debugger-chapter", "Tracepoint 1, pass 4: i = 3")
    page.find(".debugger-branch", "fetch")
    page.find(".debugger-value .gist", MARKUP)
    assert page.run("return document.querySelectorAll('img').length"
                    " + performance.getEntriesByType('resource').length") == 0


def test_a_page_that_has_gone_leaves_the_tasks_halted_and_reports_open(farm, page, program):
    coordinator, _ = farm.start(slots=5)
    job = farm.submit("--array", "0-1", "--", program("visual_subject"), "wait")
    wait_for(lambda: farm.output(job).count(b"from a task") == 2, "both to begin")
    web = Web(farm)
    page.open(web, f"/jobs/{job}/debug")
    page.find(".empty", "2 tasks are running")
    assert farm.status(job)["counts"]["running"] == 2
    page.click("button", "Attach to 2 tasks")
    page.find(".debugger-legend", "2 stopped")

    page.requests_may_fail = True
    coordinator.restart()
    page.find(".debugger-legend", "2 not attached")
    await_unattached(farm, job)
    page.click("button", "Attach to 2 tasks")
    page.find(".debugger-legend", "2 stopped")
    page.press("c")
    page.find(".debugger-legend", "2 running")

    # The session lingers for ten seconds, which is time enough for other work.
    page.go("/agents")
    check_unattended_report(farm, page)
    await_unattached(farm, job)
    assert "[0-1] 2\n" in batch(farm, job, script=["print count", "disconnect"])

    page.open(web, f"/jobs/{job}/debug")
    page.find(".debugger-legend", "2 stopped")
    page.click("button", "Disconnect")
    page.find(".notice", "stay halted")
