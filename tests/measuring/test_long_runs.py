"""The command on more text than fits a batch: progress, Ctrl+C and memory."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.conftest import ROOT


def start(*arguments):
    command = [sys.executable, "-m", "core.cli", "measure", *map(str, arguments)]
    return psutil.Popen(
        command,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        # A test run in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def copies(folder, lines, count):
    folder.mkdir()
    (folder / "0.txt").write_bytes("\n".join(lines).encode())
    for copy in range(1, count):
        os.link(folder / "0.txt", folder / f"{copy}.txt")
    return folder


def test_progress_has_a_rate_and_the_time_left_and_ctrl_c_ends_it(real, prose, tmp_path):
    assert real("gpt2")
    hours_of_work = copies(tmp_path / "texts", prose(20_000), 500)
    process = start(hours_of_work, "-t", "gpt2", "--engine", "reference")
    try:
        assert any(re.search(r"[\d.]+ \w?B/s \d+:\d\d:\d\d left", line) for line in process.stderr)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=20)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert (process.returncode, output) == (130, "")
    assert "Traceback" not in errors


def peak_memory(*arguments):
    process, peak = start(*arguments), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
            peak = max(peak, process.memory_info().rss)
            process.communicate(timeout=0.01)
    assert process.returncode == 0
    return peak


@pytest.mark.parametrize(("lines", "files"), [(90_000, 5), (1500, 300)], ids=["large files", "small files"])
def test_memory_does_not_follow_the_text(real, prose, tmp_path, lines, files):
    assert real("gpt2")
    text = prose(1500) * (lines // 1500)
    little, much = (peak_memory(copies(tmp_path / str(n), text, n), "-t", "gpt2") for n in (files, 5 * files))
    assert much < 1.3 * little


FORKED = """
import multiprocessing, sys
from core import measure

def count(name):
    return int(measure(sys.argv[1], name).tokens[0])

for name in sys.argv[2:]:
    first = count(name)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count, [name]).get(60) == first
"""


def test_a_forked_child_counts_as_its_parent_did(real, prose, write, tmp_path):
    names = ["gpt2", "bert-cased", "llama2"]
    assert all(map(real, names))
    path = write(tmp_path / "text.txt", prose(1500) * 60)
    assert path.stat().st_size > 4e6
    done = subprocess.run([sys.executable, "-c", FORKED, path, *names], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr
