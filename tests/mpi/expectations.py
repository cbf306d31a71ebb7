"""Checks a trace against what its program said it must hold (programs/expect.h)."""
import collections
import os
import pathlib
import re
import shlex

from support import tools

PROGRAMS = "tests/mpi/programs"


def is_own(call):
    return call["layer"] in ("mpi", "mpi-io")


def request_notes(call):
    return [note for note in call.get("notes", []) if note["note"] in ("start", "done")]


def check_fields(record, text, line):
    for key, value in (word.split("=", 1) for word in shlex.split(text)):
        if key == "path" and value != "None":
            value = os.path.abspath(value)
        assert str(record.get(key)) == value, f"{key} of {line[:200]!r} in {record}"


def check_rank(calls, lines):
    expected, recorded = collections.defaultdict(list), collections.defaultdict(list)
    for line in lines:
        expected[line.split()[0]].append(line)
    for call in calls:
        if is_own(call) and call.get("found") != 0:
            recorded[call["name"]].append(call)
    for name, wanted in expected.items():
        assert len(recorded[name]) == len(wanted), name
        for call, line in zip(recorded[name], wanted):
            check_fields(call, re.sub(r"^\w+|\{.*\}", "", line), line)
            assert "error=" in line or "error" not in call, call
            notes = re.findall(r"\{(.*?)\}", line)
            assert len(request_notes(call)) == len(notes), call
            for note, text in zip(request_notes(call), notes):
                check_fields(note, text, line)


def check_request_links(calls):
    """Each note names a request that a call of that kind, peer and tag has made."""
    makers = {}
    for call in calls:
        if "request" in call:
            makers.setdefault((call["name"], call["request"]), call)
    for call in calls:
        for note in request_notes(call):
            maker = makers.get((note.get("origin"), note.get("request")))
            if maker and maker.get("tag", -1) != -1:
                assert note["tag"] == maker["tag"], (maker, note)
            assert maker or any(call["name"] == "MPI_Pcontrol" for call in calls), note


def run_and_check(mpi, ranks, source, *arguments, options=(), flags=(), **settings):
    """Traces a program and checks its expectations. Returns the calls."""
    program = mpi.compile(f"{PROGRAMS}/{source}", *flags)
    result = mpi.trace(ranks, "trace", *options, program, *arguments, **settings)
    assert "sonde:" not in result.stderr
    calls = tools.dump("trace")
    for rank in range(ranks):
        own = [call for call in calls if call["rank"] == rank]
        lines = pathlib.Path(f"expected.{rank}").read_text().splitlines()
        assert lines
        check_rank(own, lines)
        check_request_links([call for call in own if is_own(call) or call["layer"] == "internal"])
    return calls
