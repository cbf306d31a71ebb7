"""Reads exports back, with other people's readers where there are some."""
import collections
import json
import pathlib
import struct

from support import tools


def export(trace, kind, *options, **checks):
    tools.sonde("export", trace, "--format", kind, "-o", kind, "--force", *options, **checks)
    return pathlib.Path(kind)


def otf2_print(folder):
    """Its events by type, once otf2-print has found no fault in it."""
    done = tools.run("otf2-print", "--warnings-as-errors", "-A", folder / "traces.otf2")
    assert not done.stderr and "INVALID" not in done.stdout
    lines = done.stdout.partition("=== Events")[2].splitlines()
    return collections.Counter(line.split()[0] for line in lines if line[:1].isupper())


def chrome(path):
    return json.loads(path.read_text())["traceEvents"]


def fields(data):
    """A protobuf message as lists of values by field number."""
    def varint():
        value = shift = 0
        for byte in stream:
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value
    stream, found = iter(data), collections.defaultdict(list)
    while key := varint():
        size = {0: None, 1: 8}[key & 7] if key & 7 != 2 else varint()
        found[key >> 3].append(
            varint() if size is None else bytes(next(stream) for _ in range(size)))
    return found


def perfetto(path):
    """Slices as (name, start, end), flows as (sent, received) and counter values, found as Perfetto
    finds them: by sorting the events, and keeping a stack for each track."""
    names, tracks, events = {}, set(), []
    for packet in map(fields, fields(path.read_bytes())[1]):
        tracks |= {fields(track)[1][0] for track in packet[60]}
        for tables in packet[12]:
            for name in map(fields, fields(tables)[2]):
                names[name[1][0]] = name[2][0].decode()
        for event in map(fields, packet[11]):
            assert event[11][0] in tracks and set(event[10]) <= set(names)
            events.append((packet[8][0], event))
    stacks, slices, sent, flows, values = collections.defaultdict(list), [], {}, [], []
    for time, event in sorted(events, key=lambda pair: pair[0]):
        if event[9] == [1]:
            stacks[event[11][0]].append((names[event[10][0]], time))
        elif event[9] == [2]:
            slices.append((*stacks[event[11][0]].pop(), time))
        sent.update(dict.fromkeys(event[47], time))
        flows += [(sent.pop(flow), time) for flow in event[48]]
        values += [struct.unpack("<d", value)[0] for value in event[44]]
    assert not sent and not any(stacks.values())
    return sorted(slices), flows, values
