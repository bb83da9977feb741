"""The dashboard, in Chromium. test_web_server.py has what needs no browser."""

import json
import re

from selenium.webdriver import Keys

from crashing import BAD_STORE
from harness import wait_for
from harness.browser import Web

MARKUP = "<i>x</i>&amp;"

# It says what it was given, waits for `go`, and then fails unless there is `mended`.
WATCHED = """echo "$0|$GREETING|$OMP_NUM_THREADS|${PWD##*/}"
echo progress: 40 meshing >>$HALTER_LOG
until [ -e go ]; do sleep 0.05; done; echo later; [ -e mended ]"""


def test_a_job_is_launched_watched_and_retried(farm, page):
    folder = farm.cwd / "run 1"
    folder.mkdir()
    (folder / "watched").write_text(WATCHED)
    web = Web(farm)
    page.open(web)
    page.find(".empty", "No jobs yet")
    assert web.token not in page.driver.current_url and page.run("return document.cookie") == ""

    page.requests_may_fail = True
    page.click("a", "Launch")
    typed = {"program": "sh", "arguments": "-c '. ./watched' \"task {}; \"\\$x", "cwd": "run 1",
             "env": "GREETING=a b", "array": "7", "threads": "1", "more": "--timeout soon"}
    for name, text in typed.items():
        page.type(f"[name={name}]", text)
    page.press(Keys.ENTER)
    refusal = farm.halter("submit", "--timeout", "soon", "--", "sh", status=125).err
    assert page.find(".notice.error").text == refusal.removeprefix("halter: ").strip()
    page.type("[name=more]", Keys.ENTER)

    page.click("td a", "1.7")
    page.find(".progress", "40% meshing")
    page.find(".output", "task 7; $x|a b|1|run 1")
    usage = r"CPU\s+[\d.]+ m?s\s+Memory\s+[\d.]+ [KM]iB"
    wait_for(lambda: re.search(usage, page.texts(".facts")[0]), "its usage so far")
    (folder / "go").touch()
    page.find(".output", "later")
    page.find(".notice.error", "exited with status 1")
    (folder / "mended").touch()
    page.click("button", "Retry task")
    page.find("h2 .badge", "succeeded")
    page.click("a", "Attempt 1")
    page.find(".notice.error", "exited with status 1")
    page.click("button", "log")
    page.find(".output", "progress: 40 meshing")

    # The address says it all, and the token outlasts a reload.
    page.driver.refresh()
    page.find("h2", "attempt 1")
    assert page.texts(".page .badge") == ["failed", "succeeded", "failed"]
    page.find(".output", "progress: 40 meshing")


def test_crashes_and_stacks_are_shown_and_users_text_stays_text(farm, page, program):
    farm.coordinator()
    farm.agent("--tag", f"k={MARKUP}")
    subject = farm.cwd / "<i>subject"
    subject.write_bytes(program("crash_subject").read_bytes())
    subject.chmod(0o755)
    talk = ('printf "$0 \\033[31mred\\033[0m \\1\\377\\n" | tee /dev/stderr; '
            'echo "progress: 5 $0" >>$HALTER_LOG; exec "$1" await_go fail')
    tasks = [{"name": MARKUP, "command": [str(subject), "segv"]}, {"command": [f"./{MARKUP}"]},
             {"command": ["sh", "-c", talk, MARKUP, str(subject)]}]
    farm.submit("--name", MARKUP, "--from", "-", input="\n".join(map(json.dumps, tasks)))
    wait_for(lambda: (farm.cwd / "ready").exists() and farm.status(1)["counts"]["failed"] == 2)

    def shows(selector, text=MARKUP):
        page.find(selector, text)
        assert page.run("return document.querySelectorAll('i').length") == 0

    page.open(Web(farm))
    shows("a.job")
    page.click("a.job")
    shows("h1")
    shows(".titles")
    shows(".progress")
    page.click(".tabs a", "Stacks")
    wait_for(lambda: page.find(".page:not([aria-busy]) .card") and page.texts(".tree", "await_go")
             or page.click("button", "Look again"))
    shows(".tree", "<i>subject")
    page.go("/jobs/1/tasks/2")
    shows(".output", f"{MARKUP} red \u2401\ufffd")
    (farm.cwd / "go").touch()
    page.click(".tabs a", "Failures")
    shows(".last-words")
    shows(".diagnosis p", f"./{MARKUP}")
    shows(".culprit", f"crash_subject.c:{BAD_STORE}")
    shows("h2", "SIGSEGV a null pointer was used")
    page.click("a", "Open task 1.0")
    shows("h2", "SIGSEGV at address 0x10: a null pointer was used")
    shows(".culprit", "*nowhere = 1;")
    shows(".diagnosis h3", "of <i>subject, at fault")
    page.click("a", "Agents")
    shows(".tag")


def test_times_and_sizes_read_as_the_command_has_them(farm, page):
    page.open(Web(farm))
    assert page.driver.execute_async_script("""import("halter/format.js").then(({duration, size}) =>
        arguments[0]([...[0.0359, 12.39, 120, 7530].map(duration), ...[1, 1000, 1280].map(size)]))
        """) == ["35 ms", "12.3 s", "2 min", "2 h 5 min", "1 byte", "1000 bytes", "1.25 KiB"]


def test_agents_and_halted_tasks_take_orders_through_a_restart(farm, page):
    coordinator, agent = farm.start()
    web = Web(farm)
    page.requests_may_fail = True
    page.open(web, "/agents")
    page.find("[role=switch]").send_keys(Keys.SPACE)
    page.find("[role=switch][aria-checked=true]")
    assert page.run("return document.activeElement.role") == "switch"
    assert farm.agents()["a1"]["debug"]

    job = farm.submit("--array", "0-1", "--", "sleep", "600")
    farm.wait_for_state(job, "halted", task=1)
    page.go(f"/jobs/{job}/tasks/0")
    page.click("button", "Release task")
    farm.wait_for_state(job, "running")
    assert farm.task(job, 1)["state"] == "halted"

    coordinator.restart()
    page.click("button", "Cancel job")
    page.click("dialog button", "Cancel job")
    page.find(".heading .badge", "cancelled")
    wait_for(lambda: farm.status(job)["counts"]["cancelled"] == 2)

    page.click("a", "Agents")
    page.click("button", "Drain")
    page.click("dialog button", "Drain")
    agent.wait(0)
    page.find(".empty", "No agents")

    web.process.stop().expect(0)
    page.find(".banner", "halter web does not answer")
    again = Web(farm, "--port", web.port)
    page.find(".banner", "needs a token")
    assert again.token != web.token


def test_a_million_tasks_and_long_output_are_paged(farm, page):
    farm.coordinator()
    job = farm.submit("--array", "0-1999999:2", "--", "true")
    farm.halter("cancel", f"{job}.1500000")

    def starts_at(first):
        wait_for(lambda: page.texts("td a")[:1] == [f"{job}.{first}"], f"task {first} to be first")
        return len(page.texts("td a"))

    page.open(Web(farm), f"/jobs/{job}")
    assert starts_at(0) == 100
    page.click("[aria-label='Next page']")
    assert starts_at(200) == 100
    page.type(".pager input", "1999901" + Keys.ENTER)
    assert starts_at(1999902) == 49
    page.click("[aria-label='Previous page']")
    assert starts_at(1999702) == 100 and page.route == f"/jobs/{job}?from=1999702"
    page.click(".filters button", "cancelled")
    assert starts_at(1500000) == 1
    page.driver.back()
    starts_at(1999702)

    farm.halter("cancel", job)
    farm.agent()
    printed = farm.halter("run", "--", "seq", "-f", "%0999g", 200).out
    page.go("/jobs/last/tasks/0")
    end = page.find(".output", "200").get_property("textContent")
    page.click("[aria-label=Earlier]")
    start = page.find(".output", "0" * 998 + "1").get_property("textContent")
    assert printed.startswith(start) and printed.endswith("\n" + end) and start.endswith("\n")

    page.theme("dark")
    page.click("[aria-label='Switch between light and dark']")
    page.find(":root[data-theme=light]")
