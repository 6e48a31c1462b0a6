import errno
import hashlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from files_support import refusal, run

from lsqverify.cli import audit
from lsqverify.reporting import write

DATA = "x,y\n1,1.5\n2,1.9\n3,3.2\n4,3.9\n"
QUICK = ("--stresses=plain", "--examples=20", "--workers=1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my data.csv").write_text(DATA)


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(audit, "run", lambda args: pytest.fail("the work was started"))


def test_the_stated_command_writes_the_same_report():
    assert run("check", "my data.csv", "--coef", "0.5,0.9123", "--report", "fit.json")[0] == 1
    first = Path("fit.json").read_text()
    origin = json.loads(first)["provenance"]
    assert origin["sha256"] == hashlib.sha256(DATA.encode()).hexdigest()
    Path("fit.json").unlink()
    run(*shlex.split(origin["command"])[1:])
    assert Path("fit.json").read_text() == first


@pytest.mark.parametrize(
    ("words", "status", "expected"),
    [
        (["solve", "my data.csv", "--json"], 0, "| x | 0.85 |"),
        (["solve", "my data.csv", "--lasso=1", "--path"], 0, "| x |  | 8.5"),
        (["derive", "--claim", "A*B = B*A", "--declare", "A, B: p x p"], 1, "Refuted"),
        (["audit", "svd", "lstsq", *QUICK], 0, "2 of 2 solvers"),
    ],
)
def test_each_command_writes_a_report(words, status, expected):
    assert run(*words, "--report", "out.MD")[0] == status
    assert expected in Path("out.MD").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("a.docx", "End it in .html"),
        ("", "End it in .html"),
        ("absent/a.html", "does not exist"),
        ("my data.csv/a.html", "does not exist"),
        ("folder.html", "is a folder"),
    ],
)
def test_a_bad_name_is_refused_before_the_work(no_work, path, reason):
    Path("folder.html").mkdir()
    assert reason in refusal("audit", "svd", "--report", path)


def test_a_missing_extra_is_refused_before_the_work(no_work, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    assert "pip install typst" in refusal("audit", "svd", "--report", "a.pdf")


def test_an_unwritable_folder_is_refused_before_the_work(no_work, monkeypatch):
    def denied(dir):  # A folder's mode would not stop root.
        raise OSError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(write, "TemporaryFile", denied)
    assert "Permission denied" in refusal("audit", "svd", "--report", "a.html")


@pytest.mark.parametrize(
    "words",
    [
        ["svd", "--replay=kept.json", "--report=./kept.json"],
        ["svd", "--replay=kept.json", "--save-counterexample=kept.json"],
        ["mine.py:solve", "--report=link.html"],
        ["mine:solve", "--save=mine.py"],
        ["--command", "program --settings=kept.json", "--report=kept.json"],
        ["--grade=.", "--report=problems.json"],
    ],
)
def test_an_audit_never_writes_over_an_input(no_work, words):
    for name in ("kept.json", "mine.py", "problems.json"):
        Path(name).write_text("kept")
    os.link("mine.py", "link.html")
    assert "overwrite an input" in refusal("audit", *words)


def test_outputs_that_conflict():
    assert "same file" in refusal("audit", "svd", "--save=a.json", "--report=./a.json")
    assert "no result to report" in refusal("audit", "--export=out", "--report=a.html")


def test_a_full_disk_leaves_the_old_report_and_still_shows_the_result(monkeypatch):
    def half(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("a.md").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half)
    status, out, err = run("derive", "ols", "--report=a.md")
    assert status == 2 and "No space left" in err and "Step 1" in out
    assert Path("a.md").read_text() == "old" and sorted(os.listdir()) == ["a.md", "my data.csv"]


def process(*words, **options):
    command = [sys.executable, "-m", "lsqverify", *words]
    return subprocess.run(command, stderr=subprocess.PIPE, **options)


@pytest.mark.skipif(sys.platform == "win32", reason="pipes break in another way")
@pytest.mark.parametrize("words", [["solve", "my data.csv"], ["audit", "svd", *QUICK]])
def test_a_closed_pipe_changes_neither_status_nor_report(words):
    reading, writing = os.pipe()
    os.close(reading)
    done = process(*words, "--report=a.json", stdout=writing)
    os.close(writing)
    assert done.returncode == 0 and Path("a.json").exists()
    assert all(line.startswith(b"Auditing: ") for line in done.stderr.splitlines())


def test_a_terminal_that_knows_only_ascii():
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = process("derive", "ridge", stdout=subprocess.PIPE, env=ascii_only)
    assert (done.returncode, done.stderr) == (0, b"") and rb"\u03bb" in done.stdout
