"""What needs a live process: colour and progress on a pseudo-terminal, and signals."""

import contextlib
import os
import pty
import re
import select
import signal
import termios
import time

import pytest

FROM_PIPE = ("eval", "-", "--label", "y", "--score", "s")
ROWS = b"0,0.25\n1,0.75\n" * 100_000


class Terminal:
    def __init__(self):
        self.screen, self.device = pty.openpty()
        self.shown = b""

    def read(self, wait=0.0):
        while select.select([self.screen], [], [], wait)[0]:
            self.shown += os.read(self.screen, 1 << 16)
        return self.shown.decode(errors="replace")


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    os.close(terminal.screen)
    os.close(terminal.device)


def environment(**variables):
    return {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"} | variables


@contextlib.contextmanager
def reading(scoresweep, *words, **options):
    """A run that has begun to read, and waits for more."""
    with scoresweep.start(*FROM_PIPE, *words, env=environment(), **options) as process:
        try:
            process.stdin.write(b"y,s\n" + ROWS)
            process.stdin.flush()
            yield process
        finally:
            process.kill()


def feed_until(process, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        process.stdin.write(ROWS)
        process.stdin.flush()
        time.sleep(0.05)


@pytest.mark.parametrize(("variables", "colour"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_only_where_it_is_wanted(scoresweep, four_rows, terminal, variables, colour):
    plain = scoresweep(*four_rows, env=environment()).stdout
    scoresweep(*four_rows, stdout=terminal.device, stderr=terminal.device, env=environment(**variables))
    shown = terminal.read(0.1)
    assert ("\x1b[" in shown) == colour
    assert re.sub(r"\x1b\[[\d;]+m", "", shown).replace("\r\n", "\n") == plain  # and no progress bar


def test_a_narrow_terminal_gets_a_narrow_report(scoresweep, terminal):
    termios.tcsetwinsize(terminal.device, (24, 80))
    scoresweep("demo", stdout=terminal.device, env=environment(NO_COLOR="1"))
    assert 60 < max(map(len, terminal.read(0.1).splitlines())) <= 80


def test_a_long_run_shows_progress_and_wipes_it(scoresweep, terminal):
    with reading(scoresweep, stderr=terminal.device) as process:
        feed_until(process, lambda: "rows/s" in terminal.read())
        stdout, _ = process.communicate()
    assert re.fullmatch(r"(\r\x1b\[K[\d.]+[kM] rows, [\d.]+[kM] rows/s.*)+\r\x1b\[K", terminal.read(0.1))
    assert b"Operating points" in stdout


def test_progress_through_a_file_has_the_time_left(scoresweep, terminal):
    scoresweep.write("in.csv", b"y,s\n" + ROWS * 60)
    words = ("eval", "in.csv", *FROM_PIPE[2:], "--threads", "1")
    with scoresweep.start(*words, stderr=terminal.device, env=environment()) as process:
        while process.poll() is None and "left" not in terminal.read():  # in slow motion, to make the run long
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            process.send_signal(signal.SIGCONT)
            time.sleep(0.002)
        process.communicate()
    assert re.search(r"\[[# ]{24}\] +\d+%  \S+ rows, \S+ rows/s, \d+:\d\d left", terminal.read())


def test_no_progress_in_a_log_file(scoresweep):
    with reading(scoresweep) as process:
        start = time.monotonic()
        feed_until(process, lambda: time.monotonic() > start + 1.5)
        assert process.communicate()[1] == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_behind(scoresweep, number):
    scoresweep.write("curves.csv", "earlier")
    with reading(scoresweep, "--out", "new/out", "--curves", "curves.csv") as process:
        assert len(scoresweep.files()) > 3
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
        assert process.stdout.read() == b""
    assert scoresweep.files() == ["curves.csv"]
    assert (scoresweep.folder / "curves.csv").read_text() == "earlier"


def test_nohup_is_respected(scoresweep):
    with reading(scoresweep, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(ROWS)
        assert process.returncode == 0
