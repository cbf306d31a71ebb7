"""Bytes of streams equal those that reach the file, in C and in other languages' libraries."""
import json
import os
import pathlib

import pytest

from support import files, tools

HERE = pathlib.Path(__file__).parent


def redirected(program, mode, tmp_path):
    """Returns what Sonde and strace say was moved, with all standard streams on files."""
    os.mkdir("work")
    os.chdir("work")
    pathlib.Path("in").write_text("12 345 6789\n" * 500)
    pathlib.Path("out").write_text("earlier\n")
    with open("in") as stdin, open("out", mode) as stdout, open("err", mode) as stderr:
        _, truth = files.traced_with_strace(*program, logs=tmp_path / "logs", stdin=stdin,
                                            stdout=stdout, stderr=stderr)
    return files.moved(), truth


@pytest.mark.parametrize("mode", ["w", "a"])
def test_inlined_and_hidden_bytes_are_found(mode, tmp_path):
    moved, truth = redirected([tools.compile_program(HERE / "streams.c", "-O2")], mode, tmp_path)
    assert moved == truth
    assert truth["inlined"] == (15130, 15130) and truth["left-open"] == (0, 4100)
    assert files.moved(layers=["posix"]) == {"mixed": (0, 5)}
    calls = files.calls_by_file()
    assert files.spans(calls["mixed"], "write", "fwrite") == [(100, 5), (105, 7)]
    assert files.spans(calls["out"], "printf") == [(8 if mode == "a" else 0, 6)]
    assert (10000, 7) in files.spans(calls["inlined"], "fputs", "fwrite")


@pytest.mark.parametrize("source", ["languages.cpp", "languages.f90", "languages.py"])
def test_other_languages(source, tmp_path):
    program = ([files.PYTHON, HERE / source] if source.endswith(".py")
               else [tools.compile_program(HERE / source)])
    moved, truth = redirected(program, "w", tmp_path)
    assert moved == truth
    assert truth["data"][1] == os.path.getsize("data") and truth["in"][0] > 0


def test_bytes_that_a_failed_flush_drops_are_taken_back():
    files.traced(files.PYTHON, "-Sc", """if 1:
        import ctypes, resource
        libc = ctypes.CDLL(None)
        libc.fopen.restype = ctypes.c_void_p
        stream = ctypes.c_void_p(libc.fopen(b"data", b"w"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000000, 3000000))
        libc.fseek(stream, 2999900, 0)
        libc.fputs(b"x" * 1000, stream)
        assert libc.fclose(stream) == -1""")
    assert files.moved() == {"data": (0, 100)}
    assert files.calls_by_file()["data"][-1]["error"] == "EFBIG"


@pytest.mark.parametrize("seed", range(4))
def test_random_calls_agree_with_ftell(seed):
    truth = json.loads(files.traced(files.PYTHON, "-S", HERE / "shuffle_stream.py", seed).stdout)
    recorded = [[call["offset"], call["bytes"]] for call in files.calls_by_file()["data"]
                if call["layer"] == "stdio" and "bytes" in call]
    assert recorded == truth
    assert sum(files.moved(layers=["stdio"])["data"]) == sum(size for _, size in truth)
