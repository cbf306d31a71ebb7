#!/usr/bin/python3
"""Measures what finding the user's line behind a binding adds to a traced call."""
import os
import pathlib
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
SONDE = HERE.parents[1] / os.environ.get("SONDE_BUILD", "build") / "bin" / "sonde"
REPEATS = 3
MPI4PY = """
import timeit
from mpi4py import MPI
send, data, nobody = MPI.COMM_WORLD.Send, [bytearray(4), MPI.INT], MPI.PROC_NULL
print(min(timeit.repeat(lambda: send(data, nobody), number=20000, repeat=20)) / 20000 * 1e9)
"""
OPEN_MPI_ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1",
                  "OMPI_MCA_btl": "self"}


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE,
                          env={**os.environ, **OPEN_MPI_ALONE}).stdout


def build(compiler: str, source: str, *flags: str) -> list[str]:
    program = f"./{compiler}-{source}.out"
    output(compiler, "-g", "-O2", str(HERE / source), "-o", program, *flags)
    return [program]


def measure(command: list[str]) -> tuple[float, float]:
    """A call's nanoseconds without Sonde, and what Sonde adds."""
    plain = min(float(output(*command)) for _ in range(REPEATS))
    traced = min(float(output(str(SONDE), "run", "-o", "trace", *command)) for _ in range(REPEATS))
    return plain, traced - plain


def print_row(name: str, plain: float, added: float, from_c: float | None = None) -> None:
    beyond = "" if from_c is None else f"{added - from_c:.0f}"
    print(f"| {name} | {plain:.0f} | {added:.0f} | {beyond} |")


def main() -> None:
    print("| Call | Untraced, ns | Added, ns | Added beyond C, ns |\n|---|---:|---:|---:|")
    for mpi in "mpich", "openmpi":
        plain, from_c = measure(build(f"mpicc.{mpi}", "send.c"))
        print_row(f"`MPI_Send`, {mpi}, C", plain, from_c)
        print_row(f"`MPI_Send`, {mpi}, `mpi_f08`", *measure(build(f"mpif90.{mpi}", "send.f90")),
                  from_c)
    print_row("`MPI_Send`, openmpi, mpi4py", *measure([sys.executable, "-c", MPI4PY]), from_c)
    flags = output("pkg-config", "--cflags", "--libs", "hdf5-serial").split()
    print_row("`H5Dwrite`, C", *measure(build("gcc", "write.c", *flags)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
