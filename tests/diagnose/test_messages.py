"""Which send the matcher gives to which receive. Each call's line is its identity."""
import itertools
import random

import pytest

from support import tools
from support.traces import Trace, note

ANY, NULL, OUTSIDE = -1, -2, -3


def match(*traces, **options):
    """Returns the sorted (send, receive, bytes), and (count, bytes, unmatched, backwards)."""
    for trace in traces:
        trace.write("trace", **options)
    lines = tools.run(tools.BUILD / "tests/diagnose/list-messages", "trace").stdout.splitlines()
    *pairs, totals = [tuple(map(int, line.split())) for line in lines]
    return sorted(pairs), totals


class Script:
    """Makes calls in the order given, whatever their rank."""

    def __init__(self, ranks=2):
        self.trace, self.lines = Trace(ranks), itertools.count(1)

    def __call__(self, rank, name, *notes, **fields):
        line, process = next(self.lines), self.trace.ranks[rank]
        if "peer" in fields:
            fields = {"comm": process.world, "tag": 0, **fields}
        process.call(name, line, line + 0.5, site=f"a.c:{line}", notes=notes, **fields)
        return line


def done(request, origin="MPI_Irecv", **fields):
    return note("DONE", request=request, origin=origin, **fields)


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_a_model_of_mpi(seed):
    """The model delivers at once, to the first posted receive that fits."""
    chance, call = random.Random(seed), Script(3)
    unexpected, posted, arrived = ([[], [], []] for _ in range(3))
    expected = []

    def deliver(rank):
        for receive, send in itertools.product(posted[rank], unexpected[rank]):
            if receive["peer"] in (ANY, send["source"]) and receive["tag"] in (ANY, send["tag"]):
                posted[rank].remove(receive)
                unexpected[rank].remove(send)
                expected.append((send["line"], receive["line"], send["line"]))
                arrived[rank].append(done(receive["request"], peer=send["source"], tag=send["tag"],
                                          bytes=send["line"]))
                return

    def cancel(rank):
        request = posted[rank].pop(chance.randrange(len(posted[rank])))["request"]
        call(rank, "MPI_Cancel", op="CANCEL", request=request)
        arrived[rank].append(done(request, cancelled=1))

    def wait(rank):
        call(rank, "MPI_Wait", arrived[rank].pop(chance.randrange(len(arrived[rank]))))

    for step in range(1, 300):
        rank, peer, tag, choice = *(chance.randrange(n) for n in (3, 3, 2)), chance.random()
        if choice < 0.35:
            line = call(rank, "MPI_Send", peer=peer, tag=tag, bytes=1)
            unexpected[peer].append({"source": rank, "tag": tag, "line": line})
            deliver(peer)
        elif choice < 0.7:
            wanted = {"peer": chance.choice([peer, ANY]), "tag": chance.choice([tag, ANY]),
                      "request": step}
            posted[rank].append({**wanted, "line": call(rank, "MPI_Irecv", **wanted)})
            deliver(rank)
        elif choice < 0.74 and posted[rank]:
            cancel(rank)
        elif arrived[rank]:
            wait(rank)
    for rank in range(3):
        while posted[rank]:
            cancel(rank)
        while arrived[rank]:
            wait(rank)
    assert match(call.trace) == (sorted(expected), (
        len(expected), sum(size for *_, size in expected), sum(map(len, unexpected)), 0))


def test_persistent_requests_send_at_each_start():
    call = Script()
    call(0, "MPI_Send_init", op="SEND", traits="PERSISTENT", peer=1, asked=8, request=1)
    call(1, "MPI_Recv_init", op="RECV", traits="PERSISTENT", peer=0, asked=8, request=1)
    for _ in range(2):
        for rank, origin in enumerate(["MPI_Send_init", "MPI_Recv_init"]):
            fields = {"peer": 1 - rank, "tag": 0, "comm": call.trace.ranks[rank].world}
            call(rank, "MPI_Start", note("START", request=1, origin=origin, **fields), op="START")
            call(rank, "MPI_Wait", done(1, origin, bytes=8, **fields))
    assert match(call.trace) == ([(3, 5, 8), (7, 9, 8)], (2, 16, 0, 0))


def test_a_matched_probe_takes_the_first_message():
    call = Script()
    call(0, "MPI_Send", peer=1, bytes=10)
    call(0, "MPI_Send", peer=1, bytes=20)
    call(1, "MPI_Mprobe", op="PROBE", peer=0, request=1)
    call(1, "MPI_Recv", peer=0, bytes=20)
    call(1, "MPI_Mrecv", op="RECV", peer=0, bytes=10, request=1)
    assert match(call.trace) == ([(1, 3, 10), (2, 4, 20)], (2, 30, 0, 0))


def test_cancelled_freed_failed_and_null_sends():
    call = Script()
    call(0, "MPI_Isend", peer=1, bytes=1, request=1)
    call(0, "MPI_Cancel", op="CANCEL", request=1)
    call(0, "MPI_Wait", done(1, "MPI_Isend", cancelled=1))
    call(0, "MPI_Send", peer=1, bytes=0, error="MPI_ERR_COUNT")
    freed = call(0, "MPI_Isend", peer=1, bytes=2, request=2)
    call(0, "MPI_Request_free", op="FREE", request=2)
    receive = call(1, "MPI_Recv", peer=0, bytes=1, error="MPI_ERR_TRUNCATE")
    call(0, "MPI_Send", peer=NULL, bytes=0)
    call(1, "MPI_Recv", peer=NULL, bytes=0)
    call(0, "MPI_Send", layer="internal", peer=1, bytes=99)
    assert match(call.trace) == ([(freed, receive, 1)], (1, 1, 0, 0))


def test_exchanges_blocking_and_not():
    call = Script()
    call(0, "MPI_Isendrecv", op="SENDRECV", traits="NONBLOCKING", peer=1, bytes=3, source=ANY,
         recv_tag=0, request=1)
    call(1, "MPI_Sendrecv", peer=0, bytes=5, source=0, recv_tag=0, received=3)
    call(0, "MPI_Wait", done(1, "MPI_Isendrecv", peer=1, tag=0, bytes=5))
    assert match(call.trace) == ([(1, 2, 3), (2, 1, 5)], (2, 8, 0, 0))


def test_communicators_keep_messages_apart():
    call = Script()
    zero, one = call.trace.ranks
    call(0, "MPI_Send", peer=1, bytes=1, comm=zero.comm([0], remote=[1]))
    call(0, "MPI_Send", peer=1, bytes=2)
    call(1, "MPI_Recv", peer=0, bytes=2)
    call(1, "MPI_Recv", peer=0, bytes=1, comm=one.comm([1], remote=[0]))
    call(1, "MPI_Recv", peer=OUTSIDE, bytes=4)
    assert match(call.trace) == ([(1, 4, 1), (2, 3, 2)], (3, 7, 0, 0))


def test_unmatched_and_backwards():
    call = Script()
    call(1, "MPI_Recv", peer=0, bytes=8)
    call(0, "MPI_Send", peer=1, bytes=8)
    call(0, "MPI_Send", peer=1, tag=1, bytes=8)
    call(0, "MPI_Recv", peer=1, bytes=4)
    assert match(call.trace) == ([(2, 1, 8)], (2, 12, 2, 1))


def test_logged_messages_count_once():
    call, logged = Script(), {"layer": "user", "traits": "LOGGED INSTANT"}
    call(0, "MPE_Log_send", op="SEND", peer=1, bytes=8, **logged)
    call(0, "MPI_Send", peer=1, bytes=8)
    call(1, "MPI_Recv", peer=0, bytes=8)
    call(1, "MPE_Log_receive", op="RECV", peer=0, bytes=8, **logged)
    call(0, "MPE_Log_send", op="SEND", peer=1, bytes=3, **logged)
    call(1, "MPE_Log_receive", op="RECV", peer=0, bytes=3, **logged)
    call(0, "MPE_Log_send", op="SEND", peer=1, bytes=5, **logged)
    assert match(call.trace) == ([(2, 3, 8), (5, 6, 3)], (2, 11, 0, 0))


def test_totals_stay_exact_past_the_limit_on_messages_in_flight():
    trace = Trace(ranks=2)
    zero, one = trace.ranks
    for i in range(1000):
        zero.call("MPI_Send", i * 1e-6, (i + 0.5) * 1e-6, comm=zero.world, peer=1, tag=0, bytes=2)
        if i:
            one.call("MPI_Recv", 1 + i * 1e-6, 1 + (i + 0.5) * 1e-6, comm=one.world, peer=0, tag=0,
                     bytes=2)
    trace.write("trace", times=300, period=1e-3)
    assert tools.report("trace")["messages"] == {
        "count": 299700, "bytes": 599400, "unmatched": 300, "backwards": 0}
