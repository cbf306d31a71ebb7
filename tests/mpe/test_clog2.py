"""sonde import and sonde export --format clog2, and through them the pairing of events."""
import collections
import os
import pathlib
import random
import struct

import pytest

from support import clog2, tools, traces
from support.clog2 import Record


def describe(start, final, name, format=b""):
    return Record(0, 0, 0, 0, clog2.STATE, (0, start, final, 0, b"red", name, format))


def event(time, number, rank=0, thread=0, comm=0, cargo=None):
    kind, body = (clog2.BARE, ()) if cargo is None else (clog2.CARGO, (cargo,))
    return Record(time, comm, rank, thread, kind, (number, 0, *body))


def imported(data, *options):
    pathlib.Path("old.clog2").write_bytes(data)
    messages = tools.sonde("import", "old.clog2", "--force").stderr
    return tools.dump("old.sonde", *options), messages


def spans(calls):
    return sorted((call["rank"], call["thread"], call["name"], round(call["start"], 6),
                   round(call["end"], 6)) for call in calls)


@pytest.mark.parametrize("order", "><")
def test_import(order):
    """Communicator 2 has the ranks in reverse, which the log says only after using it."""
    calls, _ = imported(clog2.write([
        event(0, 600, cargo=b"comment\0garbage"),
        Record(1, 2, 1, 0, clog2.MESSAGE, (clog2.SEND, 2, 0, 7, 64, 0)),
        event(2, 602, comm=2, rank=0, thread=3, cargo=struct.pack(">id", 5, 0.5)),
        Record(3, 0, 1, 0, clog2.MESSAGE, (clog2.RECEIVE, 0, 0, 7, 64, 0)),
        event(4, 601), event(5, 603, rank=1, thread=3),
        *(Record(5, 0, rank, 0, clog2.MEMBER, (100, 2, 1 - rank, rank, b"")) for rank in range(2)),
        describe(600, 601, b"first  "), describe(602, 603, b"n" * 32, b"%d of %E")], 2, order))
    assert [(call["name"], call["rank"], call["thread"], call["start"], call["end"],
             call.get("info", call.get("peer"))) for call in calls] == [
        ("first", 0, 0, 0, 4, "comment"), ("MPE_Log_send", 0, 0, 1, 1, 1),
        ("n" * 32, 1, 3, 2, 5, "5 of 0.5"), ("MPE_Log_receive", 1, 0, 3, 3, 0)]
    report = tools.report("old.sonde")
    assert report["run"]["complete"] and report["run"]["seconds"] == 5
    assert report["messages"] == {"count": 1, "bytes": 64, "unmatched": 0, "backwards": 0}


@pytest.mark.parametrize("seed", range(3))
def test_pairing_agrees_with_a_model(seed):
    """Rare ids make states that last for thousands of events, far beyond the reader's queue."""
    chance = random.Random(seed)
    records = [describe(2 * k + 1, 2 * k + 2, b"s%d" % k) for k in range(4)]
    stacks, expected = collections.defaultdict(list), []
    for step in range(12000):
        k, = chance.choices(range(4), [2000, 500, 10, 2])
        time, rank, ends = step / 1000, chance.random() < 0.1, chance.random() < 0.49
        records.append(event(time, 2 * k + 1 + ends, int(rank)))
        if not ends:
            stacks[rank, k].append(time)
        elif stacks[rank, k]:
            expected.append((rank, 0, f"s{k}", stacks[rank, k].pop(), time))
        else:
            expected.append((rank, 0, f"s{k} (never started)", time, time))
    expected += [(rank, 0, f"s{k} (never ended)", time, time)
                 for (rank, k), times in stacks.items() for time in times]

    calls, _ = imported(clog2.write(records, 2))
    assert spans(calls) == sorted(expected)
    assert [call["start"] for call in calls] == sorted(call["start"] for call in calls)
    window = tools.dump("old.sonde", "--from", 8.0005, "--to", 8.1005)
    assert spans(window) == sorted(span for span in expected
                                   if span[4] > 8.0005 and span[3] < 8.1005)


def test_one_id_may_end_a_state_and_start_the_next():
    records = [describe(1, 2, b"a"), describe(2, 3, b"b"), describe(1, 4, b"c")]
    records += [event(time, number) for time, number in enumerate([1, 2, 3, 1, 4])]
    calls, _ = imported(clog2.write(records, 1))
    assert spans(calls) == [(0, 0, "a", 0, 1), (0, 0, "b", 1, 2), (0, 0, "c", 3, 4)]


def test_damaged_logs_give_what_they_have():
    data = clog2.write([event(time, 700) for time in range(310)], 1)  # 31 to a block
    for damaged, count, message in [(data[:3072 + 40], 63, "cut short"),
                                    (data[:2048] + b"\x7f" * 1024 + data[3072:], 279, "damaged"),
                                    (data[:2048] + bytes(1024) + data[3072:], 279, "damaged")]:
        calls, messages = imported(damaged)
        assert len(calls) == count and message in messages
        assert not tools.report("old.sonde")["run"]["complete"]


@pytest.mark.parametrize("data, cause", [
    (b"", "not a CLOG2 file"), (b"SLOG 2.0.6" * 200, "not a CLOG2 file"),
    (b"CLOG-02.44", "cut short"), (clog2.write([], 1, version="CLOG-02.10"), "CLOG-02.10"),
    (clog2.write([], 1), "no readable record"), (clog2.write([], 2**31), "number of ranks"),
    (clog2.write([], 1, block_size=0), "block size")], ids=range(7))
def test_refusals_leave_nothing(data, cause):
    pathlib.Path("bad.clog2").write_bytes(data)
    assert cause in tools.sonde("import", "bad.clog2", "-o", "t", status=1).stderr
    assert os.listdir() == ["bad.clog2"]


def test_import_replaces_only_traces():
    imported(clog2.write([event(0, 1)], 1))
    assert "exists" in tools.sonde("import", "old.clog2", status=1).stderr
    assert "other files" in tools.sonde("import", "old.clog2", "-f", "-o", ".", status=1).stderr
    assert "No such file" in tools.sonde("import", "absent", status=1).stderr
    tools.sonde("import", status=2)


def test_export_and_back():
    trace = traces.Trace(ranks=2)
    zero, one = trace.ranks
    zero.call("MPI_Send", 1.0, 1.1, comm=zero.world, peer=1, tag=7, bytes=8)
    one.call("MPI_Recv", 0.5, 1.2, comm=one.world, peer=0, tag=7, asked=8, bytes=8)
    for level in range(3):
        zero.call("region", 2 + level, 9 - level, label="recursive")
    zero.call("counter", 5, label="residual", value=0.25)
    for i in range(2000):
        one.call("pwrite", 2 + i / 1000, 2.0005 + i / 1000, thread=1, path="/f", bytes=i)
    one.call("region", 8, None, label="é" * 20)
    calls = tools.dump(trace.write("t"))
    tools.sonde("export", "t", "--format", "clog2", "-o", "t.clog2")

    data = pathlib.Path("t.clog2").read_bytes()
    settings, records = clog2.read(data)
    assert (settings["max_comm_world_size="], settings["max_thread_count="]) == ("2", "2")
    assert [record.time for record in records] == sorted(record.time for record in records)
    expected = spans({**call, "name": call["name"][:15], "end": call["end"] or 9} for call in calls)
    keys = "rank", "thread", "name", "start", "end"
    assert spans(dict(zip(keys, drawn)) for drawn in clog2.draw(records)) == expected
    assert [(round(record.time, 6), record.rank, record.body[:5]) for record in records
            if record.type == clog2.MESSAGE] == [(1.0, 0, (clog2.SEND, 0, 1, 7, 8)),
                                                 (1.2, 1, (clog2.RECEIVE, 0, 0, 7, 8))]

    back, _ = imported(data)
    assert spans(call for call in back if "peer" not in call) == expected
    infos = {call["name"]: call.get("info") for call in back}
    assert (infos["residual"], infos["pwrite"]) == ("value=0.25", "bytes=1999")

    tools.sonde("export", "t", "--format", "clog2", "-o", "part.clog2", "--ranks", 0,
                "--layer", "mpi")
    _, records = clog2.read(pathlib.Path("part.clog2").read_bytes())
    assert [each[2] for each in clog2.draw(records)] == ["MPI_Send"]
    assert not any(record.type == clog2.MESSAGE for record in records)
