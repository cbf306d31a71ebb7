"""Runs `sonde bench` in the test's folder, which it must leave as it found it."""
import json
import os

from support import tools


def bench(*options, under=(), **settings):
    before = sorted(os.listdir())
    result = tools.run(*under, tools.SONDE, "bench", "--quiet", *options, **settings)
    assert sorted(os.listdir()) == before
    return result


def document(*options, **settings):
    return json.loads(bench("--json", *options, **settings).stdout)


def rows(*options, **settings):
    return document(*options, **settings)["results"]


def only_message(result):
    """Sonde's one line on standard error, where launchers add lines of their own."""
    [line] = [line for line in result.stderr.splitlines() if line.startswith("sonde")]
    return line


def fault(name, rank=0):
    library = tools.compile_program("tests/bench/faults.c", "-shared", "-fPIC")
    return {"LD_PRELOAD": str(library), "FAULT": name, "FAULT_RANK": str(rank)}
