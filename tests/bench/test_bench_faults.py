"""Each fault gets one clear message, no hang and no leftover file."""
import os
import pathlib
import signal

import pytest

from bench.running import bench, fault, only_message, rows
from support import tools

SMALL = ("--size", "4k", "--repetitions", 2, "--start", "barrier")


@pytest.mark.parametrize("options, words", [
    ("--api hdf5", "'hdf5'; the choices are posix, mpi"),
    ("--op=", "unknown --op"),
    ("--size 1000 --direct", "1000 is misaligned"),
    ("--size 4k --direct --align 32", "--align 32 is misaligned"),
    ("--size 4x", "'4x' is not a size"),
    ("--size 1,5MB", "'1,5MB' is ambiguous"),
    ("--size 0", "must be from 1 byte"),
    ("--size 2^63", "2^63"),
    ("--size 1M..4k", "backwards"),
    ("--size 2^62", "more than a file can hold"),
    ("--api posix --access collective", "need --api mpi"),
    ("--pointer shared --pattern segmented", "--pattern strided"),
    ("--repetitions 9..3", "from 9"),
    ("--time nan", "positive number"),
    ("--hint cb_nodes", "KEY=VALUE"),
    ("--json --csv", "not both"),
    ("/scratch", "--dir")])
def test_wrong_usage(options, words):
    result = bench(*options.split(), status=2)
    assert words in only_message(result) and result.stdout == ""


@pytest.mark.parametrize("options, status, words", [
    ("--api hdf5", 2, "unknown --api"),
    ("--nonsense", 2, "unrecognized option"),
    ("--dir missing", 1, "missing: No such file"),
    ("--size 2^55", 1, "too little space")])
def test_one_rank_speaks(mpi, options, status, words):
    assert words in only_message(bench(*options.split(), under=mpi.launcher(2), status=status))


def test_an_unwritable_directory():
    pathlib.Path("locked").mkdir(mode=0o555)
    as_plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = bench("--dir", "locked", under=[*tools.MPICH.launcher(2), *as_plain_user], status=1)
    assert "locked: Permission denied" in only_message(result)


def test_a_page_is_not_replaced_unasked():
    page = pathlib.Path("page.html")
    page.write_text("mine")
    assert "--force" in only_message(bench("--html", page, status=1))
    assert page.read_text() == "mine"


def test_a_launcher_of_another_mpi_is_refused():
    result = bench(*SMALL, "--mpi", "mpich", under=tools.OPENMPI.launcher(2), status=1)
    assert "started 2 processes, but MPI's world has 1" in only_message(result)
    assert result.stdout == ""


def test_the_file_size_limit():
    result = bench("--size", "1G", under=["prlimit", f"--fsize={1 << 29}"], status=1)
    assert "ulimit -f" in only_message(result)


@pytest.mark.parametrize("name, options, words", [
    ("no-direct", "--direct", "does not support O_DIRECT"),
    ("large-blocks", "--direct --size 512", "a multiple of 4096 bytes"),
    ("failed-sync", "--op write", "cannot sync a file: Input/output error"),
    ("lost-write", "--op write --api posix", "wrong data"),
    ("lost-write", "--op write --api mpi", "wrong data"),
    ("lost-read", "--op read", "wrong data"),
    ("flipped-bit", "--op read --api mpi", "wrong data")])
def test_a_faulty_file_system_gives_no_figure(name, options, words):
    result = bench(*SMALL, *options.split(), env=fault(name), status=1)
    assert words in only_message(result) and result.stdout == ""


def test_short_writes_are_continued():
    assert len(rows(*SMALL, "--api", "posix", env=fault("short-write"))) == 2


@pytest.mark.parametrize("options", ["--api posix", "--access collective --pattern segmented"])
def test_a_disk_that_fills_on_one_rank_stops_all(mpi, options):
    result = bench(*SMALL, "--op", "write", "--file", "new", *options.split(),
                   under=mpi.launcher(2), env=fault("full", rank=1), status=1)
    assert "cannot write" in only_message(result)


@pytest.mark.parametrize("under, number", [
    ([], signal.SIGINT), ([], signal.SIGKILL),
    (tools.MPICH.launcher(2), signal.SIGINT), (tools.OPENMPI.launcher(2), signal.SIGINT)])
def test_an_interrupt_removes_its_files_and_no_others(under, number):
    mine = pathlib.Path("sonde-bench-AAAAAA")
    mine.mkdir()
    process = tools.start(*under, tools.SONDE, "bench", "--op", "write", "--size", "64k", "--file",
                          "new", "--repetitions", 100000, "--time", 100)
    try:
        tools.wait_until(lambda: any(files for _, _, files in os.walk(".")))
        os.killpg(process.pid, number)
        process.communicate(timeout=60)
    finally:
        if process.poll() is None:
            tools.kill(process)
    tools.wait_until(lambda: os.listdir() == [mine.name], timeout=5)
