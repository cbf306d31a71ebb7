"""sonde dump, on traces with exact times."""
import csv
import io
import random

import pytest

from support.tools import SONDE, dump, run, sonde
from support.traces import Trace, note

ODD_PATH = '/d/a "b",c\n\x1b[1m\udcff'


@pytest.fixture
def job(tmp_path):
    trace = Trace(ranks=3)
    zero, one, two = trace.ranks
    zero.call("region", 0.5, 4, label="=step")
    zero.call("MPI_File_write_at", 1, 2, path=f"{tmp_path}/out/a.h5", bytes=8, site="a.c:1")
    zero.call("MPI_Barrier", 1.1, 1.2, layer="internal")
    zero.call("pwrite", 1.3, 1.5, path=f"{tmp_path}/out/a.h5", offset=2**40, bytes=8)
    one.call("MPI_Irecv", 0.1, 0.2, comm=one.world, peer=-1, tag=-1, request=1)
    one.call("MPI_Waitall", 2.5, 3, notes=[
        note("DONE", request=1, origin="MPI_Irecv", peer=2, tag=7, bytes=5),
        note("DONE", request=2, path="/d/b", bytes=6)])
    one.call("MPI_Iprobe", 3.1, 3.1000001, found=0, polls=(1000, 1e-7))
    one.call("counter", 3.5, label="energy", value=0.1)
    two.call("open", 0.3, 0.4, path=ODD_PATH, error="ENOENT", **{"new thing": -7, "rank": 9})
    two.call("MPI_Recv", 3.9, comm=two.world, peer=0, tag=1, site="b.c:2")
    trace.add_process().call("write", 0.05, 0.06, path="/d/log", offset=-1, bytes=3)
    return trace.write("t.sonde", seconds=5)


def test_json_lines(job, tmp_path):
    calls = dump(job)
    assert [call["start"] for call in calls] == [
        0.05, 0.1, 0.3, 0.5, 1, 1.1, 1.3, 2.5, 3.1, 3.5, 3.9]
    named = {call["name"]: call for call in calls}
    del named["pwrite"]["pid"]
    assert named["pwrite"] == {
        "rank": 0, "thread": 0, "name": "pwrite", "layer": "posix", "depth": 2, "start": 1.3,
        "end": 1.5, "site": None, "path": f"{tmp_path}/out/a.h5", "offset": 2**40, "bytes": 8}
    assert named["write"]["rank"] is None and "offset" not in named["write"]
    assert (named["MPI_Recv"]["end"], named["MPI_Recv"]["site"]) == (None, "b.c:2")
    assert named["MPI_Recv"]["comm"] == named["MPI_Irecv"]["comm"]
    assert (named["MPI_Waitall"]["bytes"], named["MPI_Waitall"]["path"]) == (11, "/d/b")
    assert named["MPI_Waitall"]["notes"][0] == {
        "note": "done", "request": 1, "origin": "MPI_Irecv", "peer": 2, "tag": 7, "bytes": 5}
    assert named["MPI_Iprobe"]["polls"] == 1000
    assert (named["energy"]["type"], named["energy"]["value"]) == ("counter", 0.1)
    assert named["open"]["path"] == '/d/a "b",c\n\x1b[1m\\xff'
    assert [named["open"][key] for key in ("rank", "field_rank", "new_thing")] == [2, 9, -7]


def test_text_has_one_safe_line_for_each_call(job):
    lines = sonde("dump", job).stdout.split("\n")[1:-1]
    assert len(lines) == 11 and all(line.isprintable() for line in lines)
    assert "peer=any tag=any" in lines[1]
    assert "{done request=1 origin=MPI_Irecv peer=2 tag=7 bytes=5}" in lines[7]
    assert "unfinished" in lines[10] and lines[10].endswith("@ b.c:2")


def test_csv_agrees_with_json_and_holds_no_formula(job):
    rows = list(csv.DictReader(io.StringIO(sonde("dump", job, "--format", "csv").stdout)))
    for row, call in zip(rows, dump(job), strict=True):
        assert None not in row and None not in row.values()
        assert row["name"] == call["name"].replace("=", "'=")
        for key in "rank", "start", "end", "offset", "bytes", "peer", "tag":
            assert (float(row[key]) if row[key] else None) == call.get(key)
    assert rows[2]["path"] == '/d/a "b",c\\x0a\\x1b[1m\\xff'
    assert "{done request=2 path=/d/b bytes=6}" in rows[7]["details"]


@pytest.mark.parametrize("options, names", [
    (["--ranks", "2"], "open MPI_Recv"),
    (["--ranks", "2, 5-9", "--ranks", "0", "--layer", "POSIX"], "open pwrite"),
    (["--layer", "user,internal"], "=step MPI_Barrier energy"),
    (["--from", "1250ms", "--to", "2.6"], "=step MPI_File_write_at pwrite MPI_Waitall"),
    (["--path", "*.h5"], "MPI_File_write_at MPI_Barrier pwrite"),
    (["--path", "out/", "--layer", "posix"], "pwrite"),
    (["--path", "b", "--path", "log"], "write MPI_Waitall"),
    (["--path", ODD_PATH], "open"),
    (["--path", "/d/lo"], ""),
    (["--name", "MPI_I*", "--name", "energy"], "MPI_Irecv MPI_Iprobe energy"),
])
def test_filters(job, options, names):
    assert [call["name"] for call in dump(job, *options)] == names.split()


@pytest.mark.parametrize("options", [
    ["--ranks", "3-1"], ["--ranks", ""], ["--ranks", "-1"], ["--layer", "disk"], ["--from", "soon"],
    ["--to", "nan"], ["--from", "2", "--to", "1"], ["--format", "xml"]])
def test_wrong_usage(job, options):
    result = sonde("dump", job, *options, status=2)
    assert result.stdout == ""
    assert options[0] in result.stderr or f"'{options[1]}'" in result.stderr


def test_numbers_and_long_texts_survive():
    generator = random.Random(1)
    numbers = [sign * (10**digits + step) for digits in range(19) for step in (-1, 0)
               for sign in (1, -1)]
    numbers += [2**63 - 1, -2**63] + [generator.getrandbits(63) >> i % 63 for i in range(2000)]
    trace, path = Trace(), "/" + "x" * 70000
    process = trace.add_process()
    for i, number in enumerate(numbers):
        process.call("lseek", i * 17.25, i * 17.25 + 1, length=number, path=path if i < 3 else "/y")
    calls = dump(trace.write("t.sonde"))
    assert [call["length"] for call in calls] == numbers
    assert [call["start"] for call in calls] == [i * 17.25 for i in range(len(numbers))]
    assert calls[2]["path"] == path


def test_a_full_disk_is_a_failure(job):
    with open("/dev/full", "w") as full:
        assert "cannot write" in run(SONDE, "dump", job, stdout=full, status=1).stderr


def test_summary_mode_says_why_it_lists_nothing():
    sonde("run", "--summary", "-o", "t.sonde", "cp", __file__, "copy")
    result = sonde("dump", "t.sonde", "--format", "jsonl")
    assert result.stdout == "" and "summary mode" in result.stderr
