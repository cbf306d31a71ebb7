"""Writes a large trace of a stencil code that checkpoints.

Usage: python3 -m support.large_traces FOLDER RANKS FILES CALLS [HOSTS]
"""
import sys

from support.traces import Host, Trace, note

STEP = 1e-4
STEPS_AT_ONCE = 2000
CALLS_PER_STEP = 6


def add_step(process, ranks, step, path):
    start, world = step * STEP + process.rank % 7 * 1e-7, process.world
    left, right = (process.rank - 1) % ranks, (process.rank + 1) % ranks
    message = {"comm": world, "tag": 1, "peer": left}
    process.call("MPI_Irecv", start, start + 1e-6, site="halo.c:10", asked=512, request=step + 1,
                 **message)
    process.call("MPI_Send", start + 2e-6, start + 4e-6, site="halo.c:11", comm=world, peer=right,
                 tag=1, bytes=512)
    process.call("MPI_Wait", start + 5e-6, start + 9e-6, site="halo.c:12",
                 notes=[note("DONE", request=step + 1, origin="MPI_Irecv", bytes=512, **message)])
    process.call("MPI_Allreduce", start + 4e-5, start + 5e-5, site="solve.c:30", comm=world,
                 bytes=8)
    access = {"path": path, "offset": (step * ranks + process.rank) * 4096, "bytes": 4096}
    process.call("MPI_File_write_at", start + 6e-5, start + 8e-5, site="output.c:41", **access)
    process.call("pwrite", start + 6.1e-5, start + 7.9e-5, site="output.c:41", **access)


def write(folder, ranks, files, calls, hosts=1):
    """Steps are made once and then repeated, as far as the number of files allows."""
    all_steps = max(calls // (ranks * CALLS_PER_STEP), 1)
    steps = min(all_steps, max(STEPS_AT_ONCE // ranks, 5, -(-files // ranks)))
    trace = Trace(ranks)
    for process in trace.ranks:
        host = process.rank * hosts // ranks
        process.host = Host(f"node{host}", offset=host % 5 * 1e-3)
        for step in range(steps):
            add_step(process, ranks, step, f"/scratch/out/{(step * ranks + process.rank) % files}")
    return trace.write(folder, times=round(all_steps / steps), period=steps * STEP)


if __name__ == "__main__":
    write(sys.argv[1], *map(int, sys.argv[2:]))
