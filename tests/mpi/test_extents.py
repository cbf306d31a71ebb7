"""The byte ranges worked out from a trace, against what the files really hold."""
import json
import os
import pathlib
import re

from mpi.expectations import PROGRAMS
from support import tools

SEEDS = 300


def contents_from(runs, size):
    contents, written = bytearray(size), 0
    for offset, length, count, stride in runs:
        for start in (offset + piece * stride for piece in range(count)):
            contents[start:start + length] = [(written + i) % 255 + 1 for i in range(length)]
            written += length
    return contents


def test_random_views(mpi):
    # ROMIO loops for ever on some nested types with resized parts, traced or not.
    depth = 1 if mpi.abi == "mpich" else 3
    mpi.trace(1, "trace", mpi.compile(f"{PROGRAMS}/views.c"), SEEDS, depth)
    lines = tools.run(tools.BUILD / "tests/mpi/print-extents", "trace").stdout.splitlines()
    accesses = {os.path.basename(access["path"]): access for access in map(json.loads, lines)}
    cut = accesses.pop("cut")

    assert len(accesses) == SEEDS + 1
    for name, access in accesses.items():
        contents = pathlib.Path(name).read_bytes()
        pieces = [match.span() for match in re.finditer(rb"[^\0]+", contents)]
        assert contents_from(access["runs"], len(contents)) == contents, access
        assert (access["start"], access["end"], access["pieces"], access["exact"]) == (
            pieces[0][0], pieces[-1][1], len(pieces), True), access
    assert accesses["cyclic"]["runs"] == [[10, 2, 1000, 8]]

    contents = pathlib.Path("cut").read_bytes()
    assert not cut["exact"] and not cut["runs"]
    assert "filetype=indexed_block(cut, 300000 bytes)" in cut["view"]
    assert cut["start"] <= re.search(rb"[^\0]", contents).start() and len(contents) <= cut["end"]
