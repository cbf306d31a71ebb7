"""sonde.h and its Fortran and Python modules."""
import collections
import os
import pathlib
import sys

import pytest

from support import tools

HERE = pathlib.Path(__file__).parent
LIB = tools.BUILD / "lib"
SHARED = [f"-L{LIB}", f"-Wl,-rpath,{LIB}", "-lsonde"]


def build(source, *flags, compiler="gcc"):
    tools.run(compiler, "-g", "-O1", "-Wall", "-Werror", "-pthread", f"-I{tools.BUILD}/include",
              HERE / source, *flags, "-o", "app")


def traced(*command, **options):
    tools.sonde("run", "-o", "t", *command, **options)
    return tools.dump("t", "--layer", "user")


@pytest.mark.parametrize("flags", [SHARED, [LIB / "libsonde.a"], [LIB / "libsonde.a", "-no-pie"]],
                         ids=["shared", "static", "no-pie"])
def test_c(flags):
    build("annotated.c", *flags)
    assert tools.run("./app").stdout == "0" and sorted(os.listdir()) == ["app", "data"]

    calls = traced("./app")
    main = [call for call in calls if call["thread"] == 0]
    assert [(call["name"], call["type"], call["depth"]) for call in main] == [
        ("outer", "region", 0), ("inner", "region", 1), ("moment", "mark", 2),
        ("residual", "counter", 1), ("careless", "region", 0), ("forgotten", "region", 1),
        ("(unnamed)", "mark", 0), ("around", "region", 0), ("open at exit", "region", 0)]
    assert calls[0]["site"] == "annotated.c:24" and calls[3]["value"] == 0.5
    assert calls[5]["abandoned"]
    assert collections.Counter(call["thread"] for call in calls if call["name"] == "threaded") == {
        1: 1000, 2: 1000, 3: 1000}
    writes = tools.dump("t", "--name", "write", "--path", "data")
    assert [(call["bytes"], call["depth"]) for call in writes] == [(100, 1), (20, 2), (3, 1)]
    report = tools.report("t")
    assert report["run"]["complete"] and not report["unfinished"]


@pytest.mark.parametrize("options", [[], ["--summary"]], ids=["trace", "summary"])
def test_report_breaks_io_down_by_region(options):
    build("annotated.c", *SHARED)
    tools.sonde("run", "-o", "t", *options, "./app")
    regions = {region["name"]: (region["count"], region["bytes_written"])
               for region in tools.report("t")["annotations"] if region["type"] == "region"}
    assert [regions[name] for name in ("outer", "inner", "around", "threaded")] == [
        (1, 100), (1, 20), (1, 3), (3000, 0)]


def test_deep_regions_leave_room_for_calls():
    build("annotated.c", *SHARED)
    calls = traced("./app", "deep")
    assert (calls[-1]["name"], calls[-1]["depth"]) == ("back", 1)
    assert [call["bytes"] for call in tools.dump("t", "--name", "write")] == [1]
    recorded = sum(call["name"] == "deep" for call in calls)
    assert recorded > 200 and tools.report("t")["run"]["lost_records"] == 1000 - recorded


def test_cpp():
    build("scoped.cpp", *SHARED, compiler="g++")
    assert [(call["name"], call["depth"]) for call in traced("./app")] == [
        ("scope", 0), ("caught", 0)]


def test_fortran():
    build("annotated.f90", *SHARED, compiler="gfortran")
    tools.run("./app")
    calls = traced("./app")
    assert [(call["name"], call["depth"], call.get("value")) for call in calls] == [
        ("padded", 0, None), ("double", 1, 0.5), ("single", 1, 1.5), ("integer", 1, 3),
        ("unnamed end", 0, None), ("active", 0, None)]
    assert calls[0]["site"] == "annotated.f90:5"


def test_python():
    pathlib.Path("script.py").write_text("""import sonde
@sonde.region("décorated")
def fails():
    sonde.counter("loss", 3)
    raise KeyError
with sonde.region("checkpoint"):
    try:
        fails()
    except KeyError:
        sonde.mark("caught")
sonde.pause(); sonde.mark("hidden"); sonde.resume()
print(sonde.active())
""")
    env = {"PYTHONPATH": str(tools.BUILD / "share/sonde/python"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert tools.run(sys.executable, "script.py", env=env).stdout == "False\n"
    calls = traced(sys.executable, "script.py", env=env)
    assert [(call["name"], call["depth"], call["site"]) for call in calls] == [
        ("checkpoint", 0, "script.py:6"), ("décorated", 1, "script.py:8"),
        ("loss", 2, "script.py:4"), ("caught", 1, "script.py:10")]
