"""sonde diff, on traces with exact times."""
import json

import pytest
from pytest import approx

from support.tools import sonde
from support.traces import Trace


def write(name, seconds, pieces=1, extra=None, killed=False, site="io.c:5"):
    trace, size = Trace(ranks=2), 2**14 // pieces
    for rank, process in enumerate(trace.ranks):
        process.killed = killed
        for i in range(pieces):
            process.call("pwrite", i * seconds / pieces, (i + 1) * seconds / pieces, site=site,
                         path=f"/{name}/out{rank}", offset=i * size, bytes=size)
    if extra:
        trace.ranks[0].call("fread", 8, 8, path=extra, bytes=7, site="in.c:1")
    return trace.write(name, seconds=10)


def diff(*arguments, status=0):
    return json.loads(sonde("diff", "--json", *arguments, status=status).stdout)


def test_changes_by_layer_file_and_site():
    result = diff(write("a", 2, extra="/old"), write("b", 3, pieces=4, extra="/new"))
    assert [result[side]["io_seconds"] for side in "ab"] == [2, 3]
    assert result["io_change_percent"] == 50
    posix = result["layers"][-1]
    assert (posix["layer"], posix["change_seconds"]) == ("posix", 2)
    assert [posix[side]["count"] for side in "ab"] == [2, 8]
    files = {file["path"]: file for file in result["files"]}
    assert set(files) == {"/b/out0", "/b/out1", "/old", "/new"}
    assert (files["/b/out1"]["a"]["path"], files["/b/out1"]["change_percent"]) == ("/a/out1", 50)
    assert files["/old"]["b"] is None and files["/new"]["a"] is None
    assert (result["sites"][0]["site"], result["sites"][0]["change_seconds"]) == ("io.c:5", 2)
    text = sonde("diff", "a", "b").stdout
    assert all(words in text for words in ("+50%", "io.c:5", "gone", "new"))


def test_a_line_that_moved_is_the_same_line():
    (moved,) = diff(write("a", 2), write("b", 3, site="io.c:9"))["sites"]
    assert (moved["a"]["site"], moved["site"], moved["change_percent"]) == ("io.c:5", "io.c:9", 50)
    assert len(diff("a", write("c", 3, site="other.c:5"))["sites"]) == 2


def test_a_finding_that_appears():
    result = diff(write("a", 0.001), write("b", 5, pieces=2048))
    finding = next(each for each in result["findings"] if each["kind"] == "small-writes")
    assert finding["a"] is None and finding["change_seconds"] == approx(finding["b"]["seconds"])
    assert "small-writes" in sonde("diff", "a", "b").stdout


@pytest.mark.parametrize("before, after, limit, status", [
    (2, 2.2, "10", 0), (2, 2.21, "10%", 1), (2, 1, "0", 0), (0, 1, "1000", 1), (0, 0, "0", 0)])
def test_fail_above(before, after, limit, status):
    result = diff(write("a", before), write("b", after), "--fail-above", limit, status=status)
    assert result["passed"] == (status == 0)


def test_a_killed_run_does_not_pass():
    result = sonde("diff", write("a", 2), write("b", 1, killed=True), "--fail-above", "5", status=1)
    assert "incomplete" in result.stderr
    assert "INCOMPLETE" in sonde("diff", "a", "b").stdout


def test_wrong_input():
    write("a", 1)
    assert "nowhere" in sonde("diff", "a", "nowhere", status=1).stderr
    for arguments in "a", "a a a", "a a --fail-above ten", "a a --run-a 0":
        assert sonde("diff", *arguments.split(), status=2).stdout == ""
