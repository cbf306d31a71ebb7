"""Random nests of calls go through the recorder and the reader, and come out as a model says."""
import collections
import pathlib
import random

import pytest
from support import tools

PROGRAM = tools.BUILD / "tests/record/scripted-calls"
ENTER_FIELDS = ["length", "request", "asked", "flags"]


class Script:
    """The input of scripted-calls, and the calls that it should give."""

    def __init__(self, seed, kinds):
        self.random, self.kinds = random.Random(seed), kinds
        self.lines, self.calls, self.open = [], [], []

    def number(self):
        return self.random.choice([0, 0, 1, -1, 2**63 - 1, -2**63, self.random.getrandbits(40)])

    def enter(self, kind, values):
        self.lines.append("e {} {} {} {} {}".format(kind, *values))
        call = {"name": f"k{kind}", "depth": len(self.open), "finished": False, "polls": 1,
                "notes": [], **dict(zip(ENTER_FIELDS, values))}
        self.calls.append(call)
        self.open.append(call)

    def leave(self, code, moved, flags):
        self.lines.append(f"{code} {moved} {flags}")
        self.open.pop().update(finished=True, bytes=moved, flags=flags)

    def poll(self):
        kind, values = self.random.randrange(2), [len(self.lines), 1, 0, 0]
        self.enter(kind, values)
        self.leave("i", 0, 0)
        self.calls[-1]["polls"] = self.random.choice([1, 2, 3, 50])
        self.lines += self.lines[-2:] * (self.calls[-1]["polls"] - 1)

    def step(self):
        choice = self.random.random()
        if choice < 0.03:
            self.poll()
        elif not self.open or (choice < 0.47 and len(self.open) < 200):
            self.enter(self.random.randrange(2, self.kinds),
                       [self.number(), 8 * len(self.calls) + 1, self.random.randrange(99), 0])
        elif choice < 0.55:
            self.open[-1]["notes"].append(self.random.getrandbits(30) + 1)
            self.lines.append(f"n {self.open[-1]['notes'][-1]}")
        elif choice < 0.56 and len(self.open) > 1:
            self.open.pop()["finished"] = True
            self.leave("x", 0, 0)
        else:
            self.leave("l", self.random.randrange(99), self.number())

    def record(self, steps, *options, killed=False):
        for _ in range(steps):
            self.step()
        while self.open and not killed:
            self.leave("l", 1, 0)
        pathlib.Path("script").write_text("\n".join(self.lines + ["k"] * killed) + "\n")
        with open("script") as script:
            return tools.sonde("run", "-o", "t", *options, PROGRAM, stdin=script,
                               status=-9 if killed else 0)


def notes_of(line):
    lists = [value for value in line.values() if isinstance(value, list)]
    return [note["length"] for notes in lists for note in notes]


def merged_polls(lines):
    """A run of polls may be cut in two where a block ends."""
    calls = []
    for line in lines:
        call = {"finished": line["end"] is not None, "polls": line.get("polls", 1),
                "notes": notes_of(line), **{key: line[key] for key in ["name", "depth"]},
                **{key: line.get(key, 0) for key in [*ENTER_FIELDS, "bytes"]}}
        is_poll = call["name"] in ["k0", "k1"]
        if is_poll and calls and {**calls[-1], "polls": 0} == {**call, "polls": 0}:
            calls[-1]["polls"] += call["polls"]
        else:
            calls.append(call)
    return calls


@pytest.mark.parametrize("seed, kinds, killed", [(1, 5, False), (2, 700, False), (3, 150, True)])
def test_every_call_comes_back(seed, kinds, killed):
    script = Script(seed, kinds)
    script.record(30000, killed=killed)
    lines = tools.dump("t", "--layer", "hdf5")
    assert merged_polls(lines) == [{"bytes": 0, **call} for call in script.calls]
    assert len(lines) < len(script.calls) + 10

    starts = [line["start"] for line in lines]
    assert starts == sorted(starts)
    tools.sonde("pack", "t", "-o", "packed")
    assert [{**line, "end": 0} for line in tools.dump("packed", "--layer", "hdf5")] == \
        [{**line, "end": 0} for line in lines]

    begin, end = starts[len(starts) // 2] + 5e-10, starts[3 * len(starts) // 4] + 5e-10
    window = tools.dump("t", "--layer", "hdf5", "--from", f"{begin:.10f}", "--to", f"{end:.10f}")
    expected = [(line["name"], line["start"]) for line in lines
                if line["start"] < end and (line["end"] is None or line["end"] > begin)]
    found = [(line["name"], line["start"]) for line in window]
    assert set(expected) <= set(found) and len(found) <= len(expected) + 8


@pytest.mark.parametrize("different", [2, 7, 60, 90])
def test_a_spin_over_different_polls_folds(different):
    script = Script(different, 5)
    for _ in range(3):
        for _ in range(5000):
            poll = script.random.randrange(different)
            script.enter(poll % 2, [poll // 4, 1, 0, 0])
            script.leave("i", poll // 2 % 2, 0)
        # Its values are stored as differences from the last ones that stayed in the trace.
        script.enter(0, [1000, 2, 3, 0])
        script.leave("l", 7, 0)
    script.record(0, killed=True)
    lines = tools.dump("t", "--layer", "hdf5")

    def counts(calls):
        found = collections.Counter()
        for call in calls:
            found[call["name"], *(call.get(key, 0) for key in [*ENTER_FIELDS, "bytes"])] += \
                call.get("polls", 1)
        return found

    assert counts(lines) == counts(script.calls)
    assert len(lines) < 500 or different > 64
    assert all(line["end"] <= after["start"] for line, after in zip(lines, lines[1:]))


@pytest.mark.parametrize("options", [["--summary"], ["--max-size", "100k"]])
def test_counters_equal_the_model(options):
    script = Script(4, 40)
    result = script.record(60000, *options)
    assert ("size limit" in result.stderr) == ("--max-size" in options)
    expected = collections.defaultdict(lambda: [0, 0])
    for call in script.calls:
        expected[call["name"]][0] += call["polls"]
        expected[call["name"]][1] += call.get("bytes", 0)
    assert {row["name"]: [row["count"], row["bytes"]] for row in tools.report("t", "--all")["calls"]
            if row["layer"] == "hdf5"} == expected
