"""Compares each predicted saving with what the repair really saves, and times the whole report."""
import argparse
import importlib
import json
import os
import pathlib
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SONDE_BUILD", "build")
SONDE = BUILD / "bin" / "sonde"
FAULTS = BUILD / "benchmarks" / "findings" / "findings-faults"
sys.path.insert(0, str(ROOT / "tests"))
traces = importlib.import_module("support.traces")

WAITS = ["late-sender", "late-receiver", "collective-wait", "late-arrival", "busy-polling"]
IO = ["small-writes", "small-reads", "independent-io", "read-modify-write", "lock-contention",
      "collective-overhead", "collective-broken", "serial-io", "io-imbalance", "redundant-reads",
      "metadata-storm", "frequent-sync", "shared-pointer"]
CALLS, RANKS, STEPS = 10_000_000, 4, 2000


def output_of(*command: object, folder: str | None = None) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True, cwd=folder,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout


def untraced_seconds(parent: str, *arguments: str) -> float:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        return float(output_of("mpiexec.mpich", "-n", 2, FAULTS, *arguments, folder=folder))


def predicted_seconds(parent: str, kind: str) -> float:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        output_of("mpiexec.mpich", "-n", 2, SONDE, "run", "-o", "t", FAULTS, kind, folder=folder)
        report = json.loads(output_of(SONDE, "report", "t", "--json", folder=folder))
    return float(sum(each["seconds"] for each in report["findings"] if each["kind"] == kind))


def compare_savings(parent: str, kinds: list[str], repetitions: int) -> None:
    output_of("cmake", "--build", BUILD, "--target", "findings-faults")
    print("| Finding | Predicted | Really saved | Ratio | Aim | Met |\n|---|--:|--:|--:|---|---|")
    for kind in kinds:
        rounds = [(predicted_seconds(parent, kind), untraced_seconds(parent, kind),
                   untraced_seconds(parent, kind, "repaired")) for _ in range(repetitions)]
        predicted, slow, repaired = (statistics.median(column) for column in zip(*rounds))
        low, high = (0.7, 1.3) if kind in WAITS else (0.5, 2.0)
        ratio = predicted / (slow - repaired)
        print(f"| `{kind}` | {predicted * 1e3:.0f} ms | {(slow - repaired) * 1e3:.0f} ms "
              f"| {ratio:.2f} | {low} to {high} | {'yes' if low <= ratio <= high else 'no'} |",
              flush=True)


# Each of these adds one step of a rank at a time, and returns how many calls that is.
Step = Callable[[Any, float, int], int]


def random_write(process: Any, time: float, _: int) -> int:
    offset = (random.randrange(1 << 24) * process.trace.size + process.rank) * 64
    process.call("pwrite", time, time + 5e-5, path="/data/out", offset=offset, bytes=64,
                 site="a.c:1")
    return 1


def exchange(process: Any, time: float, _: int) -> int:
    size = process.trace.size
    process.call("MPI_Sendrecv", time, time + 5e-5, comm=process.world, tag=0, bytes=8, recv_tag=0,
                 peer=(process.rank + 1) % size, source=(process.rank - 1) % size, received=8)
    return 1


def nonblocking_exchange(process: Any, time: float, step: int) -> int:
    size, fields = process.trace.size, {"comm": process.world, "tag": 0, "bytes": 8}
    source = (process.rank - 1) % size
    process.call("MPI_Irecv", time, time + 1e-6, peer=source, request=2 * step + 1, **fields)
    process.call("MPI_Isend", time + 2e-6, time + 3e-6, peer=(process.rank + 1) % size,
                 request=2 * step + 2, **fields)
    process.call("MPI_Waitall", time + 4e-6, time + 5e-5, notes=[
        traces.note("DONE", request=2 * step + 1, origin="MPI_Irecv", peer=source, **fields),
        traces.note("DONE", request=2 * step + 2, origin="MPI_Isend")])
    return 3


def uneven_reduction(process: Any, time: float, step: int) -> int:
    late = process.rank == step % process.trace.size
    process.call("MPI_Allreduce", time + 4e-5 * late, time + 5e-5, comm=process.world, site="a.c:2")
    return 1


def time_report(parent: str, name: str, make: Step, repetitions: int) -> None:
    trace = traces.Trace(RANKS)
    calls = sum(make(process, step * 2e-4, step)
                for process in trace.ranks for step in range(STEPS))
    times, rounds = round(CALLS / calls), []
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        trace.write(f"{folder}/t", times=times, period=STEPS * 2e-4)
        for _ in range(repetitions):
            output_of("/usr/bin/time", "-o", f"{folder}/time", "-f", "%e %U %S %M", SONDE, "report",
                      f"{folder}/t")
            rounds.append(map(float, pathlib.Path(folder, "time").read_text().split()))
    wall, user, system, peak = (statistics.median(column) for column in zip(*rounds))
    print(f"| {name} | {calls * times:,} | {wall:.2f} s | {user + system:.2f} s "
          f"| {peak / 1024:.0f} MiB |", flush=True)


def time_reports(parent: str, repetitions: int) -> None:
    print("| Calls | Count | Elapsed | CPU | Memory |\n|---|--:|--:|--:|--:|")
    for name, make in {"`MPI_Allreduce`, a rank late for each": uneven_reduction,
                       "`MPI_Sendrecv`": exchange,
                       "`MPI_Irecv`, `MPI_Isend`, `MPI_Waitall`": nonblocking_exchange,
                       "random `pwrite` to one file": random_write}.items():
        time_report(parent, name, make, repetitions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help="kinds of finding, 'savings' for all of them, or 'speed'")
    parser.add_argument("--dir", default=str(BUILD), help="where files are written")
    parser.add_argument("--repetitions", type=int, default=5)
    options = parser.parse_args()
    parts = options.parts or ["savings", "speed"]
    if unknown := set(parts) - {"savings", "speed", *WAITS, *IO}:
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    if kinds := [kind for kind in WAITS + IO if kind in parts or "savings" in parts]:
        compare_savings(options.dir, kinds, options.repetitions)
        print()
    if "speed" in parts:
        time_reports(options.dir, options.repetitions)


if __name__ == "__main__":
    main()
