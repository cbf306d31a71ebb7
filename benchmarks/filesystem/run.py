"""Compares the rates of `sonde bench` with those of fio and IOR, in interleaved runs."""
import argparse
import dataclasses
import functools
import json
import os
import pathlib
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator

ROOT = pathlib.Path(__file__).resolve().parents[2]
KIB, MIB = 1 << 10, 1 << 20
TOLERANCE = 0.15
REPETITIONS = 5


@dataclasses.dataclass(frozen=True)
class Case:
    """The same work for two tools. Each function runs it and returns bytes per second."""
    name: str
    peer_name: str
    sonde: Callable[[], float]
    peer: Callable[[], float]


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout


def size_name(size: int) -> str:
    return f"{size // MIB} MiB" if size >= MIB else f"{size // KIB} KiB"


@dataclasses.dataclass(frozen=True)
class Tools:
    sonde: pathlib.Path
    ior: pathlib.Path | None
    launcher: list[str]
    folder: pathlib.Path

    def sonde_rate(self, launcher: list[str], *options: object) -> float:
        document = output_of(*launcher, self.sonde, "bench", "--dir", self.folder, "--json",
                             "--quiet", "--no-cycle", *options)
        return float(json.loads(document)["results"][0]["bytes_per_second"])

    def fio_rate(self, op: str, size: int, requests: int, repetitions: int) -> float:
        """A write is followed by a sync after every `requests`, as in Sonde."""
        data = self.folder / "fio.data"
        # Each pass over its file costs fio a reopening, which would outweigh one small request.
        file_size = max(size * requests, MIB)
        job = ["fio", "--name=job", f"--filename={data}", "--ioengine=psync", "--direct=1",
               f"--bs={size}", f"--size={file_size}", "--output-format=json"]
        output_of(*job, "--rw=write", "--end_fsync=1")
        sync = [f"--fsync={requests}", "--end_fsync=1"] if op == "write" else []
        document = output_of(*job, f"--rw={op}", f"--io_size={size * requests * repetitions}",
                             *sync)
        data.unlink()
        return float(json.loads(document)["jobs"][0][op]["bw_bytes"])

    def ior_rates(self, *options: object) -> list[float]:
        """Each iteration's rate over its transfer time, which leaves out open and close."""
        summary = self.folder / "ior.json"
        output_of(*self.launcher, self.ior, "-o", self.folder / "ior.data", "-l", "incompressible",
                  "-O", "summaryFormat=JSON", "-O", f"summaryFile={summary}", *options)
        results = json.loads(summary.read_text())["tests"][0]["Results"]
        return [row["bwMiB"] * MIB * row["totalTime"] / row["wrRdTime"] for row in results]

    def ior_rate(self, op: str, *options: object) -> float:
        if op == "write":
            return statistics.median(self.ior_rates("-w", "-e", "-i", REPETITIONS, *options))
        # IOR does not evict its file, so each cold read is a launch of its own.
        data, rates = self.folder / "ior.data", []
        self.ior_rates("-w", "-e", "-k", *options)
        for _ in range(3):
            with data.open() as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            rates += self.ior_rates("-r", "-k", *options)
        data.unlink()
        return statistics.median(rates)


def fio_cases(tools: Tools) -> Iterator[Case]:
    shapes = [(4 * KIB, 1, 2000), (MIB, 1, 250), (16 * MIB, 1, 16),
              (4 * KIB, 256, 20), (64 * KIB, 256, 10), (MIB, 32, 15)]
    for op in ("write", "read"):
        for size, requests, repetitions in shapes:
            yield Case(
                f"direct {op}, {requests} x {size_name(size)}", "fio",
                functools.partial(tools.sonde_rate, [], "--api", "posix", "--direct", "--op", op,
                                  "--size", size, "--requests", requests,
                                  "--repetitions", repetitions),
                functools.partial(tools.fio_rate, op, size, requests, repetitions))


def ior_cases(tools: Tools) -> Iterator[Case]:
    requests = 32
    layouts = {"segmented": ["-b", requests * MIB], "strided": ["-b", MIB, "-s", requests]}
    ways = {
        "POSIX direct": (["--api", "posix", "--direct"], ["-a", "POSIX", "--posix.odirect"]),
        "MPI-IO": (["--api", "mpi"], ["-a", "MPIIO"]),
        "MPI-IO collective": (["--access", "collective"], ["-a", "MPIIO", "-c"]),
    }
    for op in ("write", "read"):
        for pattern, way in [("segmented", "POSIX direct"), ("segmented", "MPI-IO"),
                             ("strided", "MPI-IO"), ("strided", "MPI-IO collective")]:
            ours, theirs = ways[way]
            yield Case(
                f"{pattern} {op}, {way}", "IOR",
                functools.partial(tools.sonde_rate, tools.launcher, "--op", op, "--file", "new",
                                  "--pattern", pattern, "--size", MIB, "--requests", requests,
                                  "--repetitions", REPETITIONS, *ours),
                functools.partial(tools.ior_rate, op, *theirs, "-t", MIB, *layouts[pattern]))


def compare(case: Case, rounds: int) -> bool:
    """Prints the case's row. The tools take turns to go first."""
    ours, theirs = [], []
    for number in range(rounds):
        if number % 2:
            theirs.append(case.peer())
        ours.append(case.sonde())
        if not number % 2:
            theirs.append(case.peer())
    ratios = [a / b for a, b in zip(ours, theirs)]
    ratio = statistics.median(ratios)
    agrees = abs(ratio - 1) <= TOLERANCE
    print(f"| {case.name} | {case.peer_name} | {statistics.median(ours) / MIB:,.0f} "
          f"| {statistics.median(theirs) / MIB:,.0f} | {ratio:.2f}{'' if agrees else ' (miss)'} "
          f"| {min(ratios):.2f} to {max(ratios):.2f} |", flush=True)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", default=ROOT / "build", help="a directory that takes O_DIRECT")
    parser.add_argument("--sonde", type=pathlib.Path, default=ROOT / "build/bin/sonde")
    parser.add_argument("--ior", type=pathlib.Path, help="IOR, built with the launcher's MPI")
    parser.add_argument("--launcher", default="mpiexec -n 2")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="run the cases whose names contain this")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        tools = Tools(options.sonde, options.ior, shlex.split(options.launcher),
                      pathlib.Path(folder))
        cases = [*fio_cases(tools), *(ior_cases(tools) if tools.ior else [])]
        print("| Case | Peer | Sonde, MiB/s | Peer, MiB/s | Ratio | Rounds |")
        print("|---|---|---:|---:|---:|---:|")
        verdicts = [compare(case, options.rounds) for case in cases if options.only in case.name]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
