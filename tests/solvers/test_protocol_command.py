"""The line protocol, against small programs that behave and misbehave."""

import shlex
import struct
import subprocess
import sys
import textwrap
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsqverify import InputError
from lsqverify.solvers.command import SolverRefused, command_solver, split_command
from lsqverify.solvers.protocol import ProtocolError, read_numbers, read_reply, write_request
from lsqverify.solvers.solver import SolverDied, SolverHung
from lsqverify.solvers.task import Task

LOOP = """
import os, subprocess, sys, time
while header := sys.stdin.readline().split():
    tag = header[0]
    X, y, w = (sys.stdin.readline().split() for _ in range(3))
{body}
    sys.stdout.flush()
"""
ONE = np.ones((1, 1))


@pytest.fixture
def command(tmp_path):
    def write(body):
        path = tmp_path / "a solver.py"
        path.write_text(LOOP.format(body=textwrap.indent(textwrap.dedent(body), "    ")))
        return shlex.join([sys.executable, "-S", str(path)])

    return write


def running(command, task=None, timeout=10):
    return closing(command_solver(command, timeout=timeout).build(task or Task()))


def ends(pid):
    for _ in range(500):
        try:
            if psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_numbers_survive_a_request_and_both_forms_of_reply(values):
    def bits(numbers):
        return struct.pack(f"{len(values)}d", *numbers)

    line = write_request("lsq1", Task(), {"X": values, "y": values}).splitlines()[2]
    assert bits(read_numbers(line, Task())) == bits(values)
    assert bits(read_numbers(" ".join(value.hex() for value in values), Task())) == bits(values)


FRAGMENTS = ["lsq1", "lsq12", " coef ", "warn", "refuse", "0x", "1", ".", "e", "p", "-", "9" * 400]


@settings(max_examples=600)
@given(st.lists(st.sampled_from([*FRAGMENTS, " ", "nan", "_", "\r"]) | st.text(max_size=2)))
def test_any_line_is_chatter_a_reply_or_a_clear_error(pieces):
    text = "".join(pieces)
    assert read_reply("lsq1", text) is None or "lsq1" in text
    reply = read_reply("lsq1", f"lsq1 coef {text}")
    try:
        numbers = read_numbers(reply.text, Task())
    except ProtocolError as error:
        assert "not a number" in str(error)
    else:
        assert len(numbers) == len(text.split())


@pytest.mark.parametrize("word", ["1,5", "1_000", "NA", "١", "1e", "0x", "[1]", "1.5f", "abc"])
def test_what_is_nearly_a_number_is_not_guessed_at(word):
    with pytest.raises(ProtocolError, match="not a number"):
        read_numbers(f"1 {word}", Task())


@pytest.mark.parametrize(
    ("task", "rest", "header"),
    [
        (Task(), (), "ols float64 2 1 0 0 0 0 0"),
        (Task("wls", precision="float32"), ([3, 4],), "ols float32 2 1 0 1 0 0 0"),
        (Task("ridge", intercept=True), (0.5,), "ridge float64 2 1 1 0 0 0.5 0"),
        (Task("lasso", weights=True), ([3, 4], 0.5), "lasso float64 2 1 0 1 0 0 0.5"),
        (Task("elastic-net"), (2.0, 0.5), "elastic-net float64 2 1 0 0 0 2 0.5"),
        (Task("polynomial"), (3,), "polynomial float64 2 1 1 0 3 0 0"),
        (Task("nnls"), (), "nnls float64 2 1 0 0 0 0 0"),
    ],
)
def test_every_model_reaches_the_program(command, task, rest, header):
    echo = command("print(tag, 'refuse', *header[1:], '|', *X, '|', *y, '|', *w)")
    with running(echo, task) as solve, pytest.raises(SolverRefused) as refusal:
        solve(np.array([[5.0], [6.0]]), np.array([7.0, 8.0]), *rest)
    assert str(refusal.value) == f"{header} | 5 6 | 7 8 | {'3 4' if task.weights else '1 1'}"


def test_chatter_and_repeated_replies_never_pass_for_an_answer(command):
    body = """
        print(*header)
        print("coef 9\\n" * 500, flush=True)
        os.write(1, b"\\xff\\x00 no end of line...")
        print("x" * 200_000, file=sys.stderr)
        print(tag, "coef", *y, os.getpid())
        print(tag, "coef", -1)
    """
    with running(command(body)) as solve:
        answers = np.array([solve(ONE, [value]) for value in range(12)])
    assert answers[:, 0].tolist() == list(range(12))
    assert len(set(answers[:, 1])) == 1
    assert ends(answers[0, 1])


def test_a_warning_comes_with_its_answer(command):
    body = "print(tag, 'warn rank is low'); print(tag, 'coef 0x1.8p1 -Inf')"
    with running(command(body)) as solve, pytest.warns(RuntimeWarning, match="^rank is low$"):
        assert solve(ONE, [1]).tolist() == [3, -np.inf]


def test_a_dead_program_is_reported_and_restarted(command):
    body = """
        if y == ["0"]:
            sys.exit("out of cheese")
        print(tag, "coef", *y)
    """
    with running(command(body)) as solve:
        with pytest.raises(SolverDied, match=r"status 1.*out of cheese"):
            solve(ONE, [0])
        assert solve(ONE, [2]) == [2]


@pytest.mark.parametrize("stall", ["time.sleep(60)", "while True: print('working')"])
def test_a_hung_program_is_killed_with_its_descendants_and_restarted(command, stall):
    body = f"""
        if y == ["0"]:
            {stall}
        print(tag, "coef", os.getpid(), subprocess.Popen(["sleep", "60"]).pid)
    """
    with running(command(body), timeout=1) as solve:
        first = solve(ONE, [1])
        with pytest.raises(SolverHung, match="flush"):
            solve(ONE, [0])
        assert all(map(ends, first))
        assert solve(ONE, [1])[0] != first[0]


def test_a_program_that_reads_nothing_cannot_block_a_large_request():
    with running("sleep 60", timeout=0.1) as solve, pytest.raises(SolverHung):
        solve(np.full((20_000, 2), 0.1), np.ones(20_000))


def test_a_reply_without_its_tag_is_quoted(command):
    with (
        running(command("print('1.5 2.5')"), timeout=0.5) as solve,
        pytest.raises(SolverHung, match=r"'lsq1 coef'.*'1\.5 2\.5'"),
    ):
        solve(ONE, [1])


def test_nothing_outlives_a_caller_that_is_killed(command):
    stalls = command("print(tag, 'coef', os.getpid(), flush=True); time.sleep(60)")
    caller = f"""
import os
from lsqverify.solvers.command import command_solver
from lsqverify.solvers.task import Task
solve = command_solver({stalls!r}).build(Task())
print(int(solve([[1.0]], [1.0])[0]), flush=True)
os.kill(os.getpid(), 9)
"""
    assert ends(subprocess.run([sys.executable, "-c", caller], capture_output=True).stdout)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("sh 'open", "cannot be split"), ("no-such-program x", "not found")],
)
def test_a_command_that_cannot_run_is_refused_at_once(text, message):
    with pytest.raises(InputError, match=message):
        command_solver(text)


def test_a_quoted_windows_path_is_one_word_without_its_quotes():
    command = r'"C:\Program Files\R\bin\Rscript.exe" C:\Users\o' + "'" + r'neil\#1.R --in="a b"'
    words = [r"C:\Program Files\R\bin\Rscript.exe", r"C:\Users\o'neil\#1.R", "--in=a b"]
    assert split_command(command, windows=True) == words
    assert split_command(r"run a\ b 'c d' #e", windows=False) == ["run", "a b", "c d", "#e"]
