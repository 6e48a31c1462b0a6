import json
import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

import lsqverify as lv
from lsqverify.audits import survey
from lsqverify.cli.main import main

SOLVERS = """
import os, pathlib, subprocess, sys
from lsqverify.solvers.quadratic import equilibrated_svd

def unruly(X, y):
    if X.shape[0] == X.shape[1]:
        os._exit(7)
    while X.shape[0] < X.shape[1]:
        pass
    os.write(1, b"[red]noise\\x1b[2J")
    return equilibrated_svd(X, y)

def stuck(X, y):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    pathlib.Path("started").touch()
    while True:
        pass

def rude(X, y):
    raise ValueError("[/bold] \\x1b[2J")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOLVERS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_bare_command_surveys_the_specimens_and_exits_0(capsys):
    assert main(["audit", "--stresses", "conditioning", "--examples", "300", "--workers=1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    rows = {line.split()[1]: line.split() for line in lines if "κ^" in line}
    assert rows["cholesky"][2] == "failed" and rows["householder-qr"][2] == "passed"
    assert 1.6 < float(rows["cholesky"][-2]) / float(rows["householder-qr"][-2]) < 2.5


def test_workers_give_the_audit_that_one_process_gives():
    options = {"stresses": ["plain", "offsets", "many-rows"], "examples": 150, "seed": 3}
    here = lv.audit("cholesky", **options).to_dict()
    assert survey(["cholesky"], workers=2, **options).audits[0].to_dict() == here


def test_a_hang_and_a_death_are_findings_and_the_audit_goes_on(capfd):
    stresses = "plain,wide,square,many-rows"
    options = ["--stresses", stresses, "--examples=60", "--timeout=0.7", "--workers=1", "--json"]
    assert main(["audit", "mine.py:unruly", "--no-envelope", *options]) == 1
    (audit,) = json.loads(capfd.readouterr().out)["audits"]
    found = {finding["kind"]: finding for finding in audit["findings"]}
    assert (found["hung"]["stress"], found["died"]["stress"]) == ("wide", "square")
    assert "status 7" in found["died"]["message"] and "noise" in found["printed"]["message"]
    assert len(found["died"]["problem"]["X"]) == len(found["died"]["problem"]["X"][0])
    assert found["died"]["problem"].keys() >= {"weights", "ridge", "lasso", "degree", "layout"}
    assert [s["status"] for s in audit["stresses"]] == ["passed", "failed", "failed", "passed"]


def test_saving_and_replaying_with_the_solvers_text_kept_as_text(capsys):
    quick = ["audit", "--workers=1"]
    save = ["--stresses=plain", "--examples=20", "--save-counterexample=case.json"]
    assert main([*quick, "mine.py:rude", *save]) == 1
    printed = capsys.readouterr().out
    assert r"[/bold] \x1b[2J" in printed and "import numpy as np" in printed
    assert main([*quick, "recommended", "--replay=case.json"]) == 0


def test_a_program_is_audited_through_the_line_protocol(folder, capsys):
    (folder / "zero.py").write_text(
        "import sys\n"
        "for line in filter(lambda line: line.startswith('lsq'), sys.stdin):\n"
        "    print(line.split()[0], 'refuse not today', flush=True)\n"
    )
    command = f"--command={shlex.quote(sys.executable)} zero.py"
    assert main(["audit", command, "--stresses=plain", "--examples=20", "--workers=1"]) == 1
    assert "not today" in capsys.readouterr().out


def test_export_and_grade(capsys):
    assert main(["audit", "--export=out", "--stresses=plain"]) == 0
    assert main(["audit", "--grade=out"]) == 1
    assert "unanswered" in capsys.readouterr().out


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["mine.py:absent", "--workers=1"], "nothing named 'absent'"),
        (["--model=logit"], "model='logit'"),
        (["svd", "--timeout=0"], "timeout must be"),
        (["svd", "--workers=0"], "workers must be"),
        (["svd", "lstsq", "--save=a.json"], "exactly one"),
        (["svd", "--replay=a.json", "--seed=1"], "Leave out seed"),
        (["svd", "--export=out"], "Name no solver"),
        (["--grade=nowhere"], "Cannot read"),
    ],
)
def test_bad_input_exits_2(arguments, message, capsys):
    assert main(["audit", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_ends_the_command_and_every_descendant(folder):
    arguments = ["audit", "mine.py:stuck", "--timeout=600", "--workers=1"]
    command = subprocess.Popen(
        [sys.executable, "-m", "lsqverify", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        deadline = time.monotonic() + 60
        while not (folder / "started").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        descendants = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(signal.SIGINT)
        assert command.wait(20) == 130
    finally:
        command.kill()
    alive = psutil.wait_procs(descendants, timeout=1)[1]
    assert len(descendants) >= 2
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_an_audit_that_runs_out_of_time_exits_3(capsys):
    assert main(["audit", "recommended", "--time-budget=1e-9", "--workers=1"]) == 3
    assert "has not passed" in capsys.readouterr().out
