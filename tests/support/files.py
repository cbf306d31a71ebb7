"""Traces a program without MPI, and says what it did to the files of the current folder."""
import collections
import os
import pathlib
import re

from support import tools

PYTHON = "/usr/bin/python3"
TRACE = "trace"


def traced(*command, options=(), **others):
    return tools.sonde("run", "-o", TRACE, *options, "--", *command, **others)


def local(path):
    """The path relative to the current folder, or None if it is elsewhere or in the trace."""
    if not path or not path.startswith(os.getcwd() + "/"):
        return None
    name = path[len(os.getcwd()) + 1:]
    return None if name.split("/")[0] == TRACE else name


def calls_by_file():
    found = collections.defaultdict(list)
    for call in tools.dump(TRACE):
        if local(call.get("path")):
            found[local(call["path"])].append(call)
    return found


def moved(report=None, layers=("posix", "stdio")):
    """(bytes read, bytes written) of each file that has any."""
    totals = {}
    for file in (report or tools.report(TRACE, "--all"))["files"]:
        parts = [file["layers"][layer] for layer in layers if layer in file["layers"]]
        pair = (sum(part["bytes_read"] for part in parts),
                sum(part["bytes_written"] for part in parts))
        if local(file["path"]) and any(pair):
            totals[local(file["path"])] = pair
    return totals


def counts(report):
    return collections.Counter({call["name"]: call["count"] for call in report["calls"]})


def spans(calls, *names):
    return [(call.get("offset"), call["bytes"]) for call in calls if call["name"] in names]


# Which of a system call's descriptors are read (0) and written (1).
DIRECTIONS = {"read": [0], "pread64": [0], "readv": [0], "preadv": [0], "preadv2": [0],
              "write": [1], "pwrite64": [1], "writev": [1], "pwritev": [1], "pwritev2": [1],
              "copy_file_range": [0, 1], "splice": [0, 1], "sendfile": [1, 0]}


def traced_with_strace(*command, logs, **options):
    """Returns the process, and what `moved` should be according to the kernel."""
    logs.mkdir()
    process = tools.run("strace", "-ff", "--seccomp-bpf", "-qq", "-y", "-s0", "-o", logs / "log",
                        "-e", "trace=" + ",".join(DIRECTIONS),
                        tools.SONDE, "run", "-o", TRACE, "--", *command, **options)
    totals = collections.defaultdict(lambda: [0, 0])
    for log in pathlib.Path(logs).iterdir():
        for name, arguments, result in re.findall(r"^(\w+)\((.*)\) += ([1-9]\d*)$", log.read_text(),
                                                  re.MULTILINE):
            for direction, path in zip(DIRECTIONS[name], re.findall(r"\d+<(.*?)>", arguments)):
                if local(path):
                    totals[local(path)][direction] += int(result)
    return process, {path: tuple(pair) for path, pair in totals.items()}
