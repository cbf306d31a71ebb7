"""The job runs as it would without Sonde, and is still recorded."""
import os
import pathlib
import shutil

import pytest

from support import files, tools

HERE = pathlib.Path(__file__).parent
LIBRARY = tools.BUILD / "lib" / "libsonde-trace.so"
CALLS = 300000


def sizes(*names):
    return {name: (0, os.path.getsize(name)) for name in names}


def check_finished_with_one_warning(process):
    assert process.stdout == "finished\n"
    assert process.stderr.startswith("sonde: ") and process.stderr.count("\n") == 1


def check_loss_is_counted():
    report = tools.report(files.TRACE, "--all")
    kept, lost = sum(files.counts(report).values()), report["run"]["lost_records"]
    assert kept > 1000 and lost > 1000
    assert kept + lost == CALLS + 1


def test_a_folder_that_cannot_be_written(endings):
    check_finished_with_one_warning(tools.run(
        endings, "scatter", 10, env={"LD_PRELOAD": str(LIBRARY), "SONDE_TRACE": "/proc/trace"}))
    check_finished_with_one_warning(tools.sonde("run", "-o", "/proc/trace", endings, "scatter", 10))


@pytest.mark.parametrize("limit", [0, 5000, 1000000])
def test_a_limit_on_file_size(endings, limit):
    if limit == 0 and tools.SANITIZED == "tsan":
        pytest.skip("ThreadSanitizer writes a file at its start")
    check_finished_with_one_warning(tools.run("prlimit", f"--fsize={limit}", tools.SONDE, "run",
                                              "-o", files.TRACE, endings, "scatter", CALLS))
    if limit == 1000000:
        check_loss_is_counted()


@pytest.mark.full
def test_a_disk_that_fills(endings):
    os.mkdir("small")
    check_finished_with_one_warning(tools.run(
        "unshare", "--mount", "sh", "-ec",
        f'mount -t tmpfs -o size=1m none small; "$@"; cp -r small/trace {files.TRACE}', "sh",
        tools.SONDE, "run", "-o", "small/trace", endings, "scatter", CALLS))
    check_loss_is_counted()


@pytest.mark.skipif(bool(tools.SANITIZED), reason="a sanitizer has its own allocator")
@pytest.mark.parametrize("first", [True, False], ids=["allocator-first", "sonde-first"])
def test_another_allocator(rough, first):
    libraries = ["libjemalloc.so.2", str(LIBRARY)]
    os.mkdir(files.TRACE)
    process = tools.run(rough, "children", env={
        "LD_PRELOAD": ":".join(libraries if first else reversed(libraries)),
        "SONDE_TRACE": os.path.abspath(files.TRACE), "SONDE_RUN_ID": "1"})
    assert process.stderr == ""
    assert files.moved() == {"data": (0, 3600), "children": (0, 36)}


def test_fork_vfork_and_spawn_from_threads(rough):
    files.traced(rough, "children")
    report = tools.report(files.TRACE, "--all")
    assert files.moved(report) == sizes("data", "children") == {"data": (0, 3600),
                                                                "children": (0, 36)}
    assert report["run"]["complete"] and not report["unfinished"]


@pytest.mark.parametrize("stack", [[], ["own-stack"]], ids=["same-stack", "own-stack"])
def test_io_in_signal_handlers(rough, stack, in_memory):
    files.traced(rough, "signals", *stack)
    report = tools.report(files.TRACE, "--all")
    assert files.moved(report) == sizes("data", "handler")
    assert report["run"]["lost_records"] == 0


def test_longjmp_out_of_calls(rough, in_memory):
    files.traced(rough, "jumps")
    calls = files.calls_by_file()
    assert [call["depth"] for call in calls["after"]] == [0] * 12
    assert calls["data"][-1]["offset"] == os.path.getsize("data") - 1
    assert 0 <= os.path.getsize("data") - files.moved()["data"][1] <= 500
    assert not tools.report(files.TRACE)["unfinished"]


@pytest.mark.skipif(tools.SANITIZED == "tsan", reason="ThreadSanitizer cannot be unwound")
def test_exceptions_through_calls():
    files.traced(tools.compile_program(HERE / "thrower.cpp"))
    calls = files.calls_by_file()
    assert [call["depth"] for call in calls["inside"]] == [1] * 300
    assert [call["depth"] for call in calls["after"]] == [0] * 300


@pytest.mark.skipif(tools.SANITIZED == "tsan", reason="ThreadSanitizer cannot be unwound")
def test_cancellation_in_a_call(rough):
    files.traced(rough, "cancel", timeout=30)
    assert files.moved() == sizes("data", "after")
    assert {call["depth"] for call in files.calls_by_file()["after"]} == {0}
    assert not tools.report(files.TRACE)["unfinished"]


@pytest.mark.parametrize("way", ["close", "close_range", "closefrom", "syscall"])
def test_closing_and_overwriting_every_descriptor(rough, way):
    process = tools.run("prlimit", "--nofile=1024", tools.SONDE, "run", "-o", files.TRACE, rough,
                        "descriptors", way)
    assert process.stderr == "" and os.path.getsize("victim") == 0
    assert files.moved() == {"before": (0, 10), "elsewhere/after": (0, 50000)}


def test_errno_and_refused_arguments(rough):
    tools.run(rough, "errno")
    with open("out", "w") as out:
        files.traced(rough, "errno", stdout=out)
    assert files.moved() == {"data": (0, 50001), "text": (0, 4)}


def test_sonde_under_sonde_counts_once(endings):
    files.traced(tools.SONDE, "run", "-o", files.TRACE, endings, "workers")
    assert files.moved() == {"parent": (0, 204), "data": (0, 60)}


def test_two_copies_of_the_library_count_once(rough):
    shutil.copy(LIBRARY, "second.so")
    files.traced("sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$PWD/second.so" "$0" children', rough)
    assert files.moved() == {"data": (0, 3600), "children": (0, 36)}
