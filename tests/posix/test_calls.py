"""Each call is recorded with its file, offset and bytes, however it is spelled."""
import collections
import json
import os
import pathlib
import re

import pytest

from support import files, tools

HERE = pathlib.Path(__file__).parent
BUILDS = {"plain": ["-O0", "-fno-builtin"],
          "fortified": ["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]}


def names(calls):
    return [call["name"] for call in calls]


def transfers(calls):
    return [(call["name"], call.get("offset"), call["bytes"]) for call in calls if "bytes" in call]


@pytest.mark.parametrize("build", BUILDS)
def test_every_spelling_gives_the_same_records(build):
    files.traced(tools.compile_program(HERE / "spellings.c", *BUILDS[build]))
    calls = files.calls_by_file()
    report = tools.report(files.TRACE, "--all")
    moved = files.moved(report)

    assert transfers(calls["plain"]) == [
        ("write", 0, 10), ("pwrite", 100, 5), ("writev", 10, 7), ("pwritev", 50, 7),
        ("pwritev2", 17, 7), ("pwritev2", 105, 7), ("dprintf", 24, 2), ("read", 0, 10),
        ("pread", 108, 4), ("readv", 10, 7), ("preadv", 1, 7), ("read", 110, 2), ("write", 112, 0)]
    assert [call["error"] for call in calls["plain"] if call.get("error")] == ["EBADF"]
    assert calls["plain"][0]["mode"] == "rdwr|creat|trunc"
    assert {"fsync", "fdatasync", "close", "openat", "lseek"} < set(names(calls["plain"]))

    assert transfers(calls["copy"]) == [
        ("copy_file_range", 0, 20), ("sendfile", 20, 30), ("splice", 50, 80)]
    assert (moved["source"], moved["copy"], moved["aio"]) == ((130, 100), (0, 130), (10, 180))
    totals = {call["name"]: (call["count"], call["bytes"]) for call in report["calls"]}
    assert (totals["aio_write"], totals["aio_read"]) == ((3, 180), (1, 10))
    assert totals["splice"] == (2, 160)
    assert names(calls["aio"]).count("aio_error") < 50, "failed polls fold"

    assert names(calls["meta"]) == ["open", "ftruncate", "posix_fallocate", "fstat", "fcntl",
                                    "lockf", "flock", "mmap", "stat", "lstat", "renameat"]
    lock = calls["meta"][4]
    assert (lock["offset"], lock["length"], lock["mode"]) == (90, 4, "write")
    assert files.local(calls["meta"][-1]["new_path"]) == "folder/moved"
    assert names(calls["folder"]) == ["mkdir", "opendir", "readdir", "closedir"]
    assert names(calls["folder/moved"]) == ["fstatat", "unlinkat"]
    assert calls["missing"][0]["error"] == "ENOENT"
    temporary, = pathlib.Path().glob("temporary-*")
    assert names(calls[temporary.name]) == ["mkstemp", "write"]

    assert transfers(calls["text"]) == [
        ("fprintf", 0, 9), ("fputs", 9, 10), ("fputc", 19, 1), ("fwrite", 20, 10), ("fscanf", 0, 2),
        ("fgetc", 2, 1), ("fgets", 3, 6), ("getdelim", 9, 11), ("fread", 20, 10)]
    assert transfers(calls["wide"]) == [("fwprintf", 0, 5), ("fputwc", 5, 2), ("fputws", 7, 3),
                                        ("fwscanf", 0, 2), ("fgetwc", 2, 3), ("fgetws", 5, 5)]
    assert not [call for call in tools.dump(files.TRACE) if call.get("bytes") == 77], "not files"


def test_summary_mode_has_the_same_totals():
    program = tools.compile_program(HERE / "spellings.c", *BUILDS["plain"])
    totals = []
    for folder, options in ("full", []), ("summary", ["--summary"]):
        os.mkdir(folder)
        os.chdir(folder)
        files.traced(program, options=options)
        totals.append({name.split("-")[0]: pair for name, pair in files.moved().items()})
        os.chdir("..")
    assert totals[0] == totals[1] != {}


def test_programs_built_for_old_glibc():
    pathlib.Path("file").touch()
    files.traced(files.PYTHON, "-Sc", """if 1:
        import ctypes, os, platform
        libc, status = ctypes.CDLL(None), ctypes.create_string_buffer(256)
        version, fd = int(platform.machine() == "x86_64"), libc["__open64"](b"file", 0)
        for size in "", "64":
            assert libc["__xstat" + size](version, b"file", status) == 0
            assert libc["__lxstat" + size](version, b"file", status) == 0
            assert libc["__fxstat" + size](version, fd, status) == 0
            assert libc["__fxstatat" + size](version, -100, b"file", status, 0) == 0""")
    assert names(files.calls_by_file()["file"]) == ["open", *["stat", "lstat", "fstat",
                                                              "fstatat"] * 2]


def test_no_spelling_that_libc_exports_is_missing():
    def exported(library):
        table = tools.run("nm", "-D", "--defined-only", library).stdout
        return {line.split()[2].split("@")[0] for line in table.splitlines()
                if "PRIVATE" not in line}

    def stem(symbol):
        return re.sub(r"^__isoc\d\d_|^__|64|_unlocked|_chk$|_2$", "", symbol)

    ours = exported(tools.BUILD / "lib" / "libsonde-trace.so")
    libc = exported(tools.run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    stems = set(map(stem, ours & libc))
    unused_aliases = {"__vfscanf", "__statfs", "__pipe", "__endmntent"}
    assert len(stems) > 150
    assert {symbol for symbol in libc - ours if stem(symbol) in stems} <= unused_aliases


@pytest.mark.parametrize("seed", range(3))
def test_offsets_of_duplicated_inherited_forked_and_appending_descriptors(seed):
    with open("data", "w+b") as inherited:
        inherited.write(b"z" * 100)
        inherited.seek(40)
        truth = json.loads(files.traced(files.PYTHON, "-S", HERE / "shuffle.py", seed,
                                        stdin=inherited).stdout)
    own = [call for call in files.calls_by_file()["data"] if call["pid"] == truth["pid"]]
    assert transfers(own) == [tuple(transfer) for transfer in truth["transfers"]]


def test_offsets_are_right_or_unknown_when_writers_race():
    files.traced(files.PYTHON, "-Sc", """if 1:
        import os, threading
        def work(fd, size):
            for _ in range(1000):
                os.write(fd, bytes([size]) * size)
        for name, flags in ("threads", 0), ("appending-threads", os.O_APPEND):
            fd = os.open(name, os.O_WRONLY | os.O_CREAT | flags)
            threads = [threading.Thread(target=work, args=(fd, size)) for size in (3, 5, 7)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        shared = os.open("forked", os.O_WRONLY | os.O_CREAT)
        child = os.fork()
        work(shared, 3 if child else 5)
        work(os.open("own-append", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 3 if child else 5)
        child and os.wait()""")
    for name, calls in files.calls_by_file().items():
        contents, writes = pathlib.Path(name).read_bytes(), files.spans(calls, "write")
        known = [(offset, size) for offset, size in writes if offset not in (None, -1)]
        assert sum(size for _, size in writes) == len(contents)
        assert all(contents[offset:offset + size] == bytes([size]) * size for offset, size in known)
        assert len(set(known)) == len(known)
        assert name != "own-append" or known == writes


def test_the_common_path_makes_no_system_call_of_its_own():
    tools.run("strace", "-o", "log", "-y", tools.SONDE, "run", "-o", files.TRACE, files.PYTHON,
              "-Sc", """if 1:
        import ctypes, os
        libc = ctypes.CDLL(None)
        libc.fopen.restype = ctypes.c_void_p
        fd = os.open("data", os.O_RDWR | os.O_CREAT)
        twin, stream = os.dup(fd), ctypes.c_void_p(libc.fopen(b"data", b"w"))
        for i in range(200):
            os.write(fd, b"x"), os.read(twin, 1), os.pwrite(fd, b"y", 9)
            libc.fputs(b"7 ", stream)
        libc.fclose(stream)
        stream = ctypes.c_void_p(libc.fopen(b"data", b"r"))
        for i in range(200):
            libc.fscanf(stream, b"%*d")""")
    made = collections.Counter(line.split("(")[0] for line in open("log") if "/data>" in line)
    assert made["pwrite64"] == made["read"] - 1 == 200
    assert sum(made.values()) < 600 + 20, made
