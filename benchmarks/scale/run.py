"""Times the offline commands on generated traces of two sizes, with 1,024 descriptors."""
import argparse
import dataclasses
import os
import pathlib
import resource
import shutil
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
SONDE = ROOT / os.environ.get("SONDE_BUILD", "build") / "bin/sonde"

# Ranks, files and calls, at a tenth of the size and at the whole.
SHAPES = {"ranks": ("16,384 ranks", [(1638, 1, 1638 * 300), (16384, 1, 16384 * 300)]),
          "files": ("100,000 files", [(4, 10**4, 6 * 10**4), (4, 10**5, 6 * 10**5)]),
          "calls": ("100 million calls", [(16, 1, 10**7), (16, 1, 10**8)])}
COMMANDS = {"report": ["report"], "json": ["report", "--json", "--all"], "dump": ["dump"],
            "pack": ["pack", "-o", "out"], "view": ["view", "--html", "out"],
            **{name: ["export", "--format", name, "-o", "out"]
               for name in ["perfetto", "otf2", "sqlite", "chrome"]}}


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def cost_of(command: list[str], trace: pathlib.Path) -> Cost:
    folder = pathlib.Path(tempfile.mkdtemp(dir=trace.parent))
    start = time.perf_counter()
    process = subprocess.Popen([str(SONDE), *command, str(trace)], cwd=folder,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    shutil.rmtree(folder)
    # The next view must build its index again.
    shutil.rmtree(trace.with_suffix(".view"), ignore_errors=True)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def generate(trace: pathlib.Path, size: tuple[int, int, int]) -> None:
    if not trace.exists():
        subprocess.run([sys.executable, "-m", "support.large_traces", str(trace), *map(str, size)],
                       cwd=ROOT / "tests", check=True)


def measure(folder: pathlib.Path, shape: str, commands: list[str]) -> None:
    title, sizes = SHAPES[shape]
    traces = [folder / "-".join(map(str, size)) for size in sizes]
    for trace, size in zip(traces, sizes):
        generate(trace, size)
    for name in commands:
        tenth, whole = (cost_of(COMMANDS[name], trace) for trace in traces)
        print(f"| {title} | {name} | {tenth.seconds:.2f} | {whole.seconds:.2f} "
              f"| {whole.seconds / tenth.seconds:.1f} | {whole.cpu_seconds / whole.seconds:.1f} "
              f"| {whole.mebibytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--command", choices=COMMANDS, action="append")
    parser.add_argument("--keep", type=pathlib.Path, help="a folder that keeps the traces")
    options = parser.parse_args()

    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    print("| Trace | Command | A tenth, s | Whole, s | Growth | Cores busy | MiB |")
    print("|---|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory(dir=SONDE.parents[1]) as scratch:
        for shape in options.shape or SHAPES:
            measure((options.keep or pathlib.Path(scratch)).resolve(), shape,
                    options.command or list(COMMANDS))


if __name__ == "__main__":
    main()
