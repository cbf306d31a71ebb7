"""Sizes, names and times come out as they were."""
import csv
import io
import os
import re

import pytest

from support import files, tools


def test_beyond_2_gib_and_short_reads(rough, in_memory):
    gib = 1 << 30
    files.traced(rough, "huge")
    calls = files.calls_by_file()["data"]
    assert files.spans(calls, "write") == [(5 * gib, 1), (5 * gib + 1, 1)]
    assert [(call["asked"], call["bytes"]) for call in calls if call["name"] == "pread"] == [
        (3 * gib, 10)]
    assert files.moved() == {"data": (5 * gib + 10, 2)}


def test_the_timeline_matches_the_clock(rough, in_memory):
    before, after, later, last = map(float, files.traced(rough, "timeline").stdout.split())
    first, second = [call for call in files.calls_by_file()["data"] if call["name"] == "fsync"]
    slack = 50e-6
    assert later - after - slack < second["start"] - first["end"]
    assert second["end"] - first["start"] < last - before + slack


def test_overlapping_threads_are_not_elapsed_time():
    files.traced(files.PYTHON, "-Sc", """if 1:
        import fcntl, threading, time
        held = open("lock", "w")
        fcntl.flock(held, fcntl.LOCK_EX)
        for _ in range(20):
            threading.Thread(target=fcntl.flock, args=(open("lock"), fcntl.LOCK_SH)).start()
        time.sleep(0.5)
        held.close()""")
    report, calls = tools.report(files.TRACE, "--all"), tools.dump(files.TRACE)
    waited, = [call["seconds"] for call in report["calls"] if call["name"] == "flock"]
    spans = [call["end"] - call["start"] for call in calls if call["name"] == "flock"]
    assert abs(waited - sum(spans)) < 1e-4
    assert calls[-1]["end"] <= report["run"]["seconds"] < waited


def test_odd_paths_are_kept_whole_and_escaped():
    names = ["new\nline", 'quote"s, and \\', "\x1b[31mred", "tab\there", "\u00fc\u20ac", "=1+1",
             "gone (deleted)", "/".join(["d" * 200] * 18)]
    os.makedirs(os.path.dirname(names[-1]))
    files.traced("tee", *names, os.fsdecode(b"bad\xff"), os.fsdecode(b"bad\xfe"),
                 stdin=open(__file__))
    moved, size = files.moved(), os.path.getsize(__file__)
    assert set(moved.values()) == {(0, size)}
    assert set(names) < set(moved) and len(moved) == len(names) + 2
    assert set(files.calls_by_file()) == set(moved)
    rows = list(csv.DictReader(io.StringIO(
        tools.sonde("dump", files.TRACE, "--format", "csv").stdout)))
    assert len(rows) == len(tools.dump(files.TRACE))
    assert len({files.local(row["path"]) for row in rows} - {None}) == len(moved)
    for command in ["report", "--all"], ["dump"]:
        text = tools.sonde(*command, files.TRACE).stdout
        assert not re.search("[\x00-\x09\x0b-\x1f\udc80-\udcff]", text) and "new\nline" not in text


@pytest.mark.parametrize("mode", [[], ["--summary"]], ids=["trace", "summary"])
def test_asking_to_copy_everything_overflows_no_sum(mode):
    script = """import os
open("from", "w").write("abc")
source, target = os.open("from", os.O_RDONLY), os.open("to", os.O_WRONLY | os.O_CREAT)
for _ in range(3):
    os.copy_file_range(source, target, 2**63 - 2**30)"""
    files.traced(files.PYTHON, "-c", script, options=mode)
    [file] = [file for file in tools.report(files.TRACE)["files"] if file["path"].endswith("/to")]
    posix = file["layers"]["posix"]
    assert (posix["bytes_written"], posix["write"]["asked"]) == (3, 3 * 0x7ffff000)
