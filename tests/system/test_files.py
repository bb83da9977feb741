"""--send and --fetch: what a task finds, and what comes back."""

import os
import shutil
import stat

from harness import wait_for
from shipping import MIB, cached, private_folders, put, tree


def make_awkward_folder(folder):
    put(folder / "plain", "text")
    put(folder / "empty", "")
    put(folder / "tool", "#!/bin/sh\n", 0o750)
    put(folder / "deep/er/large", os.urandom(MIB + 1))
    put(folder / "locked/kept", "kept", 0o444)
    for name in (" space ", "new\nline", "-dash", "*?[", "{}", "日本語", os.fsdecode(b"\xff\xfe")):
        put(folder / name, os.fsencode(name))
    for number in range(300):
        put(folder / f"many/{number}", str(number))
    (folder / "void").mkdir()
    (folder / "link").symlink_to("plain")
    (folder / "dangling").symlink_to("/no/such/file")
    (folder / "locked").chmod(0o555)


def test_an_agent_that_sees_none_of_the_submitters_files(farm, network):
    head, node = network.host("head"), network.host("node")
    head.coordinator("--listen", head.address)
    shutil.copy(farm.agent_access, farm.root)
    make_awkward_folder(farm.cwd / "data")
    put(farm.cwd / "in/1.txt", "one")
    put(farm.cwd / "in/2.txt", "two")
    put(farm.cwd / "work", "#!/bin/sh\nls in; cp -a data copy; rev in/$1.txt > out$1; ls $2", 0o755)
    for folder in (farm.cwd, farm.dir):
        network.hide(node, folder)
    agent = node.agent("--access", farm.root / "agent.access")

    result = head.halter("run", "--array", "1-2", "--keep-order", "--send", "data", "--send",
                         "in/{}.txt", "--fetch", "out{}", "--fetch", "copy", "--", "./work", "{}",
                         farm.cwd)
    assert result.out == "1.txt\n2.txt\n"
    assert "of 2 tasks to ./1.*/" in result.err
    for task, text in ((1, "eno"), (2, "owt")):
        assert sorted(os.listdir(farm.cwd / f"1.{task}")) == ["copy", f"out{task}"]
        assert (farm.cwd / f"1.{task}/out{task}").read_text().strip() == text
        assert tree(farm.cwd / f"1.{task}/copy") == tree(farm.cwd / "data")
    for locked in farm.cwd.rglob("locked"):
        locked.chmod(0o755)
    agent.stop()


def test_where_sent_paths_go(farm):
    farm.start()
    here = farm.cwd / "project/run"
    put(here / "a/b/x", "x")
    put(farm.cwd / "project/data/up", "up")
    put(farm.cwd / "project/bin/show", "#!/bin/sh\ncat \"$@\"", 0o755)
    put(farm.cwd / "far/away", "away")
    (here / "named").symlink_to(farm.cwd / "far/away")
    (here / "a/out").symlink_to(farm.cwd / "far")

    def run(*args, **options):
        return farm.halter("run", *args, **{"cwd": here, **options})

    assert run("--send", "./a//b/", "--send", "../data/up", "--send", farm.cwd / "far/away",
               "--send", "named", "--", "../bin/show", "a/b/x", "../data/up", "away",
               "named").out == "xupawayaway"
    assert run("--send", "a/b/x", "--send", "a", "--send", "../run/a", "--send", "a/out/away", "--",
               "find", "a", "-type", "f", "-size", "1").out.split() in (
                   ["a/b/x", "a/out/away"], ["a/out/away", "a/b/x"])
    assert run("--send", "..", "--", "cat", "a/b/x", "../data/up").out == "xup"
    assert run("--send", farm.cwd / "project/bin/show", "--send", ".", "--", "./show",
               "a/b/x").out == "x"
    assert run("--cwd", here, "--send", "a/b", "--", "cat", "a/b/x", cwd=".").out == "x"
    variable, real = run("--send", "named", "--", "python3", "-c",
                         "import os; print(os.environ['PWD'], os.getcwd())").out.split()
    assert variable == real and real.startswith(str(farm.tmp))

    jobs = len(farm.json("status"))
    os.mkfifo(here / "pipe")
    put(farm.cwd / "other/away", "another")
    put(farm.cwd / "other/a", "a file")
    for args, complaint in [
        (["--send", "absent"], f"no file or folder {here}/absent"),
        (["--send", "a/{}", "--array", "7"], "a/7"),
        (["--send", "a", "--send", "a/absent"], "a/absent"),
        (["--send", "a", "--", "./absent"], "absent"),
        (["--send", "pipe"], "neither a file nor a folder"),
        (["--send", "/"], "root folder"),
        (["--send", farm.cwd / "far/away", "--send", farm.cwd / "other/away"], "collide at away"),
        (["--send", "a/b", "--send", farm.cwd / "other/a"], "collide"),
        (["--send", ".", "--send", farm.cwd / "other/a"], "collide"),
        (["--fetch", "/absolute"], "relative"),
    ]:
        assert complaint in run(*args, "true", status=125).err
    assert len(farm.json("status")) == jobs


def test_lines_are_data(farm):
    farm.start()
    names = ["a*", "ab", "[a]b", "back\\slash", "sub/it's here"]
    for name in names:
        put(farm.cwd / name, name)
    script = 'for n in "$HALTER_INPUT" ab abc; do cp "$HALTER_INPUT" "$n.out"; done'
    farm.halter("run", "--each-line", "-", "--send", "{}", "--fetch", "{}.out", "-o", "results",
                "--", "sh", "-c", script, input="\n".join(names))
    for task, name in enumerate(names):
        folder = farm.cwd / f"results/1.{task}"
        assert [(str(path.relative_to(folder)), path.read_text())
                for path in folder.rglob("*.out")] == [(f"{name}.out", name)]

    put(farm.cwd / "tasks.jsonl",
        '{"command": ["cp", "ab", "made"], "send": "ab", "fetch": ["made"]}\n'
        '{"command": ["cat", "a*"]}\n')
    assert farm.halter("run", "--from", "tasks.jsonl").out == "a*"
    assert (farm.cwd / "2.0/made").read_text() == "ab" and not (farm.cwd / "made").exists()


def test_a_task_that_is_added_is_sent_what_the_first_were(farm):
    farm.halter("up", "--cache", "1M")
    for name in ("a", "b", "c", "common", "elsewhere/b"):
        put(farm.cwd / name, f"[{name}]")
    for name in ("first", "second", "gone"):
        put(farm.cwd / name, f'#!/bin/sh\necho {name} $(cat "$1" common)', 0o755)
    farm.halter("submit", "--open", "--each-line", "-", "--send", "{}", "--send", "common",
                "--send", "gone", "--", "./first", "{}", input="a")
    (farm.cwd / "gone").unlink()
    add = ("add", 1, "--each-line", "-")
    farm.halter(*add, "--", "./second", "{}", input="b", cwd=farm.cwd / "elsewhere")
    farm.halter(*add, "--", "./gone", "{}", input="c")
    assert "absent" in farm.halter(*add, "--", "cat", "{}", input="absent", status=125).err
    farm.halter("close", 1)
    farm.halter("wait", 1)
    assert farm.output(1) == b"first [a][common]\nsecond [b][common]\ngone [c][common]\n"

    farm.halter("submit", "--open", "--fetch", "*")
    assert "absent" in farm.halter("add", 2, "--", "./absent", status=125).err
    farm.halter("add", 2, "--", "./second", "second")
    farm.wait_for_state(2, "succeeded")
    assert "cancelled job 2, which was open" in farm.halter("cancel", 2).err

    put(farm.cwd / "large", bytes(2 * MIB))
    farm.halter("run", "--send", "large", "true")
    wait_for(lambda: sum(cached(farm)) <= MIB, "the cache to shrink to its bound")


def test_files_are_kept_however_a_task_ends(farm, limit):
    limit.start(slots=5)
    endings = ("echo {} > result; case {} in 1) exit 3;; 2) kill -SEGV $$;;"
               f" 3|4) touch {farm.cwd}/started; sleep 999;; esac")
    job = farm.submit("--array", "0-2,4", "--fetch", "result", "--fetch", "*.dat", "sh", "-c",
                      endings)
    wait_for((farm.cwd / "started").exists)
    assert "has not ended" in farm.halter("fetch", f"{job}.4").err
    for task, state in enumerate(("succeeded", "failed", "failed")):
        farm.wait_for_state(job, state, task)
    farm.halter("cancel", job)
    farm.halter("wait", job, status=None)
    told = farm.halter("fetch", job, "-o", "all").err
    assert "--fetch '*.dat' matched nothing in task 1.0 and 3 others" in told
    assert {path.parent.name: path.read_text() for path in farm.cwd.glob("all/*/result")} == {
        f"1.{task}": f"{task}\n" for task in (0, 1, 2, 4)}
    farm.halter("fetch", job, "--state", "failed", "-o", "failed")
    assert sorted(os.listdir(farm.cwd / "failed")) == ["1.1", "1.2"]

    (farm.cwd / "started").unlink()
    run = farm.spawn_halter("run", "--array", "3", *limit.option, "--fetch", "result",
                            "sh", "-c", endings)
    wait_for((farm.cwd / "started").exists)
    limit.run_out(2)
    assert "fetched 1 file to ./2.3/" in run.wait(124).err
    assert (farm.cwd / "2.3/result").read_text() == "3\n"

    farm.halter("run", "--retries", "1", "--fetch", "try*", "sh", "-c",
                "touch try$HALTER_ATTEMPT; [ $HALTER_ATTEMPT = 2 ]")
    assert os.listdir(farm.cwd / "3.0") == ["try2"]
    assert "--send what it reads" in farm.halter("run", "--fetch", "result", "cat", "started",
                                                 status=1).err
    farm.halter("run", "true")
    assert "--fetch" in farm.halter("fetch", "last", status=125).err
    wait_for(lambda: not private_folders(farm))


def test_what_patterns_match(farm):
    farm.start()
    put(farm.cwd / "make", """#!/bin/sh
        mkdir -p a/b/c d ../beside; echo last > step9; ln -s step9 latest; ln -s $1 outside
        touch top.log a/b/c/deep.log .hidden.log a/other d/kept ../beside/x; ln -s kept d/alias
        mkfifo d/pipe""", 0o755)
    put(farm.cwd / "big/untouched", "untouched")
    farm.halter("run", *(word for pattern in ("**/*.log", "latest", "outside", "d/*", "d/kept",
                                              "../beside/") for word in ("--fetch", pattern)),
                "--", "./make", farm.cwd / "big")
    found = tree(farm.cwd / "1.0")
    assert sorted(name for name, entry in found.items() if not stat.S_ISDIR(entry[0])) == [
        "a/b/c/deep.log", "beside/x", "d/alias", "d/kept", "latest", "outside", "top.log"]
    assert found["latest"][1] == b"last\n"
    assert (found["d/alias"][1], found["outside"][1]) == ("kept", str(farm.cwd / "big"))

    clash = farm.halter("run", "--fetch", "x", "--fetch", "../x", "touch", "x", "../x", status=125)
    assert "would both be fetched as x" in clash.err and os.listdir(farm.cwd / "2.0") == ["x"]

    farm.halter("run", "--cwd", "big", "--fetch", "made", "cp", "untouched", "made")
    assert (farm.cwd / "3.0/made").read_text() == (farm.cwd / "big/made").read_text() == "untouched"


def test_fetching_overwrites_nothing(farm):
    farm.halter("run", "--fetch", "result", "sh", "-c", "echo theirs > result")
    farm.halter("down")
    assert "held something else" not in farm.halter("fetch", 1).err
    put(farm.cwd / "1.0/result", "mine")
    assert "now in ./1.0.~1~" in farm.halter("fetch", 1).err
    assert {path.parent.name: path.read_text() for path in farm.cwd.glob("*/result")} == {
        "1.0": "theirs\n", "1.0.~1~": "mine"}

    put(farm.cwd / "elsewhere/result", "precious")
    (farm.cwd / "links").mkdir()
    (farm.cwd / "links/1.0").symlink_to("../elsewhere")
    farm.halter("fetch", 1, "-o", "links/")
    assert (farm.cwd / "elsewhere/result").read_text() == "precious"
    assert (farm.cwd / "links/1.0/result").read_text() == "theirs\n"


def test_what_an_ordinary_user_may_not_read_or_remove(stranger):
    stranger.start(slots=1)
    stranger.shell("mkdir -p data/locked && echo original > data/locked/file && chmod -R a-w data")
    stranger.shell("mkdir secrets && touch secrets/key && chmod 0 secrets/key")
    spoil = ("cat data/locked/file; chmod -R u+w data; echo spoilt > data/locked/file;"
             " mkdir -p shut/in; touch shut/in/it open closed; chmod 0 closed shut/in shut")
    result = stranger.halter("run", "--array", "0-1", "--send", "data", "--fetch", "open",
                             "--fetch", "closed", "sh", "-c", spoil, status=125)
    assert result.out == "original\n" * 2
    assert "task 1.1 did not keep all of its files: cannot read closed" in result.err
    assert os.listdir(stranger.cwd / "1.1") == ["open"]
    wait_for(lambda: not private_folders(stranger))
    assert "secrets/key: Permission denied" in stranger.halter(
        "run", "--send", "secrets", "true", status=125).err


def test_a_task_that_is_run_again_has_the_files_that_it_was_sent(farm):
    farm.start()
    put(farm.cwd / "0.txt", "as it was")
    farm.halter("run", "--array", "0", "--send", "{}.txt", "cat", "{}.txt", "absent", status=1)
    put(farm.cwd / "0.txt", "since changed")
    farm.halter("retry", 1)
    farm.halter("wait", 1, status=1)
    assert farm.output(1, "--attempt", 2) == b"as it was"
    farm.halter("debug", "1.0", "--batch", "-ex", "continue", status=None)
    farm.halter("wait", 2, status=1)
    assert farm.output(2) == b"as it was"


def test_limits(farm):
    farm.start()
    farm.shell("mkdir vast && truncate -s 1100G vast/file")
    for path in ("vast", "vast/file"):
        assert "vast/file is larger than 1 TiB" in farm.halter("run", "--send", path, "true",
                                                               status=125).err
    result = farm.halter("run", "--fetch", "file", "truncate", "-s", "1100G", "file", status=125)
    assert "more than 1 TiB" in result.err and farm.task(1)["reason"] == "output-limit"

    deep = "import os\nfor _ in range(900): os.mkdir('deep.'); os.chdir('deep.')"
    result = farm.halter("run", "--fetch", "deep.", "python3", "-c", deep, status=125)
    assert "File name too long" in result.err
    farm.shell("rm -r 2.0")
    wait_for(lambda: not private_folders(farm))
