"""Reads and writes CLOG-02.44 by MPE's record layouts, independently of Sonde's code."""
import collections
import struct

END_OF_LOG, END_OF_BLOCK, STATE, EVENT, _, BARE, CARGO, MESSAGE, _, MEMBER = range(10)
BODIES = ["", "", "4i24s32s40s", "2i24s32s40s", "2i32s", "2i", "2i32s", "6i", "4i", "4i32s"]
SEND, RECEIVE = -101, -102

Record = collections.namedtuple("Record", "time comm rank thread type body")


def write(records, ranks, order=">", block_size=1024, version="CLOG-02.44"):
    def packed(record):
        return struct.pack(f"{order}d4i{BODIES[record.type]}", *record[:5], *record.body)

    def end(block, kind):
        return (block + packed(Record(1e8, 0, 0, 0, kind, ()))).ljust(block_size, b"\xee")

    words = [version, "is_big_endian=", "TRUE " if order == ">" else "FALSE", "is_finalzed=",
             "TRUE ", "block_size=", str(block_size), "max_comm_world_size=", str(ranks)]
    parts, block = ["\0".join(words).encode().ljust(1024, b"\0")], b""
    for record in map(packed, records):
        if len(block) + len(record) + 24 > block_size:
            parts.append(end(block, END_OF_BLOCK))
            block = b""
        block += record
    return b"".join([*parts, end(block, END_OF_LOG), bytes(4)])


def read(data):
    """Returns the preamble's settings and the records."""
    words = data[:1024].decode().rstrip("\0").split("\0")
    settings, records = dict(zip(words[1::2], words[2::2])), []
    block_size = int(settings["block_size="])
    for at in range(1024, len(data), block_size):
        while (header := struct.unpack_from(">d4i", data, at))[4] > END_OF_BLOCK:
            layout = ">" + BODIES[header[4]]
            records.append(Record(*header, struct.unpack_from(layout, data, at + 24)))
            at += 24 + struct.calcsize(layout)
        if header[4] == END_OF_LOG:
            return settings, records
    raise AssertionError("the log has no end")


def draw(records):
    """What Jumpshot's converter makes of them: an end closes the oldest open start."""
    names, starts, opened, drawn = {}, {}, collections.defaultdict(list), []
    for time, _, rank, thread, kind, body in records:
        if kind == STATE:
            names[body[1]], starts[body[2]] = body[5].rstrip(b"\0").decode(), body[1]
        elif kind == EVENT:
            names[body[0]], starts[body[0]] = body[3].rstrip(b"\0").decode(), body[0]
        elif kind in (BARE, CARGO):
            if body[0] in names:
                opened[rank, thread, body[0]].append(time)
            if (start := starts.get(body[0])) is not None:
                drawn.append((rank, thread, names[start], opened[rank, thread, start].pop(0), time))
    assert not any(opened.values())
    return drawn
