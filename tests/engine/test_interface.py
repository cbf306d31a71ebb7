"""The whole interface, from C, Fortran and the libraries that build on MPI-IO."""
import array
import pathlib

import pytest

from support import tools

LAMMPS_INPUT = """
units lj
lattice fcc 0.8442
region box block 0 5 0 5 0 5
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
dump 1 all atom/mpiio 5 ${name}.dump.mpiio
run 10
write_restart ${name}.restart.mpiio
clear
read_restart ${name}.restart.mpiio
write_dump all custom ${name}.text id x y z vx modify sort id
"""


def engine_was_used(trace, phase="engine:write"):
    return any(call["name"] == phase for call in tools.report(trace, "--all")["calls"])


def test_interface(any_programs, hints_file):
    job = any_programs.mpi.trace(2, "trace", "--engine", any_programs.build("interface"),
                                 env=hints_file)
    assert "leaked" not in job.stderr


def test_interface_on_more_ranks_with_hints_saved_on_windows(openmpi, hints_file):
    path = pathlib.Path(hints_file["ROMIO_HINTS"])
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    openmpi.run(5, "interface", env=hints_file)


def test_fortran(programs):
    programs.run(2, "cyclic.f90")
    assert pathlib.Path("cyclic.dat").read_bytes() == array.array("i", range(2000)).tobytes()
    assert engine_was_used("trace")


def assert_same_file_with_and_without(mpi, ranks, program):
    mpi.run(ranks, program, "library.out")
    mpi.trace(ranks, "trace", "--engine", program, "engine.out")
    assert pathlib.Path("engine.out").read_bytes() == pathlib.Path("library.out").read_bytes()
    assert engine_was_used("trace", "engine:exchange")


@pytest.mark.full
def test_hdf5(programs):
    flags = tools.run("pkg-config", "--cflags", "--libs", f"hdf5-{programs.mpi.name}").stdout
    assert_same_file_with_and_without(programs.mpi, 2,
                                      programs.build("hdf5_columns", *flags.split()))


@pytest.mark.full
def test_pnetcdf(openmpi):
    assert_same_file_with_and_without(openmpi.mpi, 3, openmpi.build("pnetcdf_records", "-lpnetcdf"))


@pytest.mark.full
def test_lammps():
    pathlib.Path("in.lj").write_text(LAMMPS_INPUT)
    lammps = ["lmp", "-in", "in.lj", "-log", "none", "-var", "name"]
    tools.OPENMPI.run(2, *lammps, "library")
    tools.OPENMPI.trace(2, "trace", "--engine", *lammps, "engine")
    for suffix in ("dump.mpiio", "restart.mpiio", "text"):
        written = pathlib.Path(f"engine.{suffix}").read_bytes()
        assert len(written) > 10000 and written == pathlib.Path(f"library.{suffix}").read_bytes()
    assert engine_was_used("trace", "engine:agree")
