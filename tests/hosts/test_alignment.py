"""Generated traces, whose true times are known."""
import itertools
import random

import pytest

from support.tools import dump, report, sonde
from support.traces import FLAGS, Host, Trace

LATENCY = 20e-6


def skewed_trace(ranks, seed=1, offset=5 * 3600, drift=100e-6):
    chance, trace = random.Random(seed), Trace(ranks)
    for rank in trace.ranks:
        rank.host = Host(f"node{rank.rank}", chance.uniform(-offset, offset),
                         chance.uniform(-drift, drift))
    trace.chance = chance
    return trace


def send(trace, source, target, time, waited=LATENCY, late=0):
    sender, receiver = trace.ranks[source], trace.ranks[target]
    arrival = time + LATENCY * (1 + trace.chance.random()) + late
    sender.call("MPI_Send", time, time + 1e-6, comm=sender.world, peer=target, tag=0, bytes=8)
    receiver.call("MPI_Recv", arrival - waited, arrival, comm=receiver.world, peer=source, tag=0,
                  bytes=8)


def exchange(trace, pairs, rounds, period=10):
    for turn in range(rounds):
        for i, pair in enumerate(pairs):
            send(trace, *pair, turn * period + (i + 1) * 1e-4)


def barrier(trace, time, lateness=lambda rank: 0, name="MPI_Barrier", **fields):
    last = time + max(lateness(rank.rank) for rank in trace.ranks)
    for rank in trace.ranks:
        rank.call(name, time + lateness(rank.rank), last + LATENCY * (1 + trace.chance.random()),
                  comm=rank.world, **fields)


def aligned(trace, marks=(1, 45, 89)):
    """The report, and how far apart it puts events that truly happened at once."""
    for rank, time in itertools.product(trace.ranks, marks):
        rank.call("mark", time + 0.7, label=str(time))
    trace.write("t.sonde")
    calls = dump("t.sonde", "--layer", "user")
    times = [[call["start"] for call in calls if call["name"] == str(time)] for time in marks]
    result = report("t.sonde")
    assert result["messages"]["unmatched"] == 0
    return result, max(max(each) - min(each) for each in times)


def both_ways(pairs):
    return [each for a, b in pairs for each in [(a, b), (b, a)]]


@pytest.mark.parametrize("ranks, pairs", [
    (2, both_ways([(0, 1)])),
    (40, both_ways((i, i + 1) for i in range(39))),
    (12, list(itertools.permutations(range(12), 2))),
], ids=["pair", "chain", "all"])
def test_hours_of_offset_and_drift_are_removed(ranks, pairs):
    trace = skewed_trace(ranks)
    exchange(trace, pairs, rounds=10)
    result, error = aligned(trace)
    run = result["run"]
    assert result["messages"]["backwards"] == 0 and run["unaligned_hosts"] == 0
    assert error <= run["clock_uncertainty"] < 4 * LATENCY * ranks
    assert error < 5 * LATENCY and run["seconds"] == pytest.approx(90, abs=0.1)
    assert "clocks are aligned to within about" in sonde("report", "t.sonde").stdout


@pytest.mark.parametrize("seed", range(20))
def test_no_message_runs_backwards_whatever_the_pattern(seed):
    trace = skewed_trace(3 + seed, seed)
    ranks = range(len(trace.ranks))
    ring = [(rank, (rank + 1) % len(ranks)) for rank in ranks]
    for step in range(trace.chance.choice([10, 60, 600])):
        pair = trace.chance.choice(ring) if seed % 2 else trace.chance.sample(ranks, 2)
        send(trace, *pair, 1 + step * 0.15, late=trace.chance.choice([0, 0, 0.1]))
    assert report(trace.write("t.sonde"))["messages"]["backwards"] == 0


def test_collectives_alone_align():
    trace = skewed_trace(16)
    for turn in range(10):
        barrier(trace, turn * 10, lambda rank: 1e-6 * ((rank + turn) % 7))
    result, error = aligned(trace)
    assert error < 5 * LATENCY and error <= result["run"]["clock_uncertainty"] < 10 * LATENCY


def test_a_rank_that_is_always_late_is_not_taken_for_a_wrong_clock():
    trace = skewed_trace(4)
    for turn in range(10):
        barrier(trace, turn * 10 + 2, lambda rank: (2 + turn % 3) * (rank == 2))
    result, error = aligned(trace)
    assert error <= result["run"]["clock_uncertainty"] < 5e-3
    assert result["findings"][0]["ranks"] == [2]


def test_clocks_that_keep_the_order_are_not_moved():
    trace = skewed_trace(3, offset=0, drift=0)
    trace.ranks[1].host.offset = LATENCY / 2
    exchange(trace, both_ways([(0, 1), (1, 2)]), rounds=10)
    # Ranks pass through a collective that moves nothing without meeting.
    for rank in trace.ranks:
        rank.call("MPI_Allreduce", 3 + rank.rank, 3.1 + rank.rank, comm=rank.world, bytes=0)
    assert aligned(trace)[1] == pytest.approx(LATENCY / 2, abs=2e-9)


def test_the_majority_keeps_its_time_of_day():
    trace = skewed_trace(5, offset=0, drift=0)
    trace.ranks[0].host.offset = -7200
    exchange(trace, both_ways((i, i + 1) for i in range(4)), rounds=10)
    assert aligned(trace)[0]["run"]["started"] == pytest.approx(1_700_000_000, abs=1e-3)


def test_findings_below_the_uncertainty_are_hidden():
    def findings(hosts):
        trace = skewed_trace(2, offset=0, drift=0)
        for rank in trace.ranks:
            rank.host.name = f"node{rank.rank % hosts}"
        send(trace, 0, 1, 0, late=3)
        send(trace, 1, 0, 4, late=3)
        for i in range(2000):
            trace.ranks[0].call("pwrite", 8 + i * 1e-3, 8 + (i + 0.9) * 1e-3, path="/data/f",
                                offset=8 * i, asked=8, bytes=8)
        result = report(trace.write(f"{hosts}.sonde"))
        return len(result["findings"]), "uncertainty" in str(result["limits"])
    assert findings(hosts=1) == (1, False) and findings(hosts=2) == (0, True)


def test_clock_that_no_line_fits_shows_in_the_uncertainty():
    trace = skewed_trace(2)
    for turn in range(10):
        wander = 1e-3 * (turn in (4, 5))
        send(trace, 0, 1, turn * 10 + 1, late=-wander)
        send(trace, 1, 0, turn * 10 + 2, late=wander)
    result, error = aligned(trace)
    assert result["messages"]["backwards"] > 0
    assert error <= result["run"]["clock_uncertainty"] < 3e-3


def test_more_messages_than_the_matcher_holds():
    trace = skewed_trace(3)
    for i in range(200):
        send(trace, i % 3, (i + 1 + i // 3 % 2) % 3, 1e-4 * (i + 1))
    messages = report(trace.write("t.sonde", times=3000, period=0.03))["messages"]
    assert messages == {"count": 600_000, "bytes": 4_800_000, "unmatched": 0, "backwards": 0}


@pytest.mark.parametrize("flags", [0, FLAGS["SUMMARY"]], ids=["silent", "summary"])
def test_without_evidence_the_real_time_clocks_stand(flags):
    trace = skewed_trace(2, offset=0, drift=0)
    trace.ranks[1].host.offset = 0.25
    for rank in trace.ranks:
        rank.flags = flags
    run = report(trace.write("t.sonde", seconds=1))["run"]
    assert (run["seconds"], run["unaligned_hosts"]) == (1.25, 1)
    assert "only as well as their real-time clocks" in sonde("report", "t.sonde").stdout
