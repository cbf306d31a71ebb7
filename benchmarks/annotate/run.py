#!/usr/bin/python3
"""Measures the cost of sonde.h and of the MPE calls, against clock reads and a real MPE 2."""
import argparse
import collections
import os
import pathlib
import statistics
import subprocess
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parents[1] / os.environ.get("SONDE_BUILD", "build")
CLOCK = "two clock reads"


def measure(programs: list[str], rounds: int, folder: str) -> list[dict[str, float]]:
    """Each program's median costs. The programs take turns, so that they meet the same noise."""
    samples: list[dict[str, list[float]]] = [collections.defaultdict(list) for _ in programs]
    for _ in range(rounds):
        for program, costs in zip(programs, samples):
            output = subprocess.run([program], cwd=folder, check=True, capture_output=True,
                                    text=True)
            for line in output.stdout.splitlines():
                name, _tab, nanoseconds = line.partition("\t")
                costs[name].append(float(nanoseconds))
    return [{name: statistics.median(values) for name, values in costs.items()}
            for costs in samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mpicc", default="mpicc")
    parser.add_argument("--mpe", type=pathlib.Path, help="where MPE 2 is installed for that mpicc")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        source = ["-O2", str(HERE / "cost.c"), "-o"]
        programs = [f"{folder}/log", f"{folder}/nolog"]
        for program, switch in zip(programs, ["-log", "-nolog"]):
            subprocess.run([str(BUILD / "bin/mpecc"), f"-mpicc={options.mpicc}", switch, *source,
                            program, "-lsonde"], check=True)
        if options.mpe:
            programs.append(f"{folder}/peer")
            subprocess.run([options.mpicc, "-DMPE_ONLY", f"-I{options.mpe}/include", *source,
                            programs[2], f"{options.mpe}/lib/libmpe.a", "-pthread"], check=True)
        ours, untraced, *peers = measure(programs, options.rounds, folder)
    ours["a region, untraced"] = untraced["a region"]

    print(f"| Call | ns | / {CLOCK} | MPE 2, ns | / MPE 2 |\n|---|--:|--:|--:|--:|")
    for name, cost in ours.items():
        peer = peers[0].get(name) if peers and name != CLOCK else None
        against = f"{peer:.1f} | {cost / peer:.2f}" if peer else " | "
        print(f"| {name} | {cost:.1f} | {cost / ours[CLOCK]:.2f} | {against} |")


if __name__ == "__main__":
    main()
