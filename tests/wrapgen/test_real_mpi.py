"""The generator and the shipped templates, on real MPI libraries."""
import collections
import pathlib
import re

import pytest

from support import tools

HERE = pathlib.Path(__file__).parent
TEMPLATES = tools.BUILD / "share" / "sonde" / "templates"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]


def generate(mpi, *words):
    result = tools.sonde("wrapgen", "-c", mpi.tool("mpicc"), "-o", "wrappers.c", *words)
    assert result.stderr == ""


def check_every_function(mpicc):
    """gcc's own list of what it has parsed says which functions there are."""
    pathlib.Path("all.w").write_text("{{fn f *}}{{callfn}}{{endfn}}")
    pathlib.Path("empty.c").write_text("#include <mpi.h>\n")
    tools.run(mpicc, "-fsyntax-only", "-aux-info", "declared", "empty.c")
    declared = re.findall(r"extern [^(]*\b(MPIX?_\w+) \(", pathlib.Path("declared").read_text())
    listed = re.findall(r" (MPIX?_\w+)\(", tools.sonde("wrapgen", "-d", "-c", mpicc).stdout)
    assert listed == sorted(set(declared)) and len(listed) > 400

    tools.sonde("wrapgen", "-gf", "-c", mpicc, "-o", "all.c", TEMPLATES / "count.w",
                TEMPLATES / "print.w", "all.w")
    for language in ("c", "c++"):
        tools.run(mpicc, "-x", language, "-fsyntax-only", *STRICT, "all.c")


def test_every_function_compiles_cleanly(any_mpi):
    check_every_function(any_mpi.tool("mpicc"))


@pytest.mark.full
def test_standard_abi_compiles_cleanly():
    check_every_function(tools.MPICH5.tool("mpicc_abi"))


def test_count_and_print_stacked(mpi):
    generate(mpi, "-g", TEMPLATES / "print.w", TEMPLATES / "count.w")
    tools.run(mpi.tool("mpicc"), *STRICT, HERE / "caller.c", "wrappers.c", "-o", "caller")
    messages = mpi.run(2, "./caller").stderr

    counted = {name: int(calls) for name, calls
               in re.findall(r"^(MPI_\w+) +(\d+) +[\d.]+$", messages, re.MULTILINE)}
    once = "Init Comm_rank Comm_split Isend Recv Wait File_open File_close".split()
    assert counted == {"MPI_File_write_at_all": 6, **{f"MPI_{name}": 2 for name in once}}
    assert "[1] MPI_Isend(count=1, dest=1, tag=42)\n" in messages
    assert "[0] MPI_File_write_at_all(offset=16, count=1)\n" in messages
    assert "[1] MPI_Finalize returned 0\n" in messages


def printed_names(messages):
    return collections.Counter(re.findall(r"^MPI_\w+$", messages, re.MULTILINE))


def test_fortran_reaches_the_wrappers_once(any_mpi):
    """Optimised and without a guard, which is where a call could loop or count twice."""
    calls = "Init Pcontrol Allreduce Ibarrier Waitall File_open File_close Wtime Finalize".split()
    names = [f"MPI_{name}" for name in calls]
    pathlib.Path("a.w").write_text("""{{fn f MPI_Bcast MPI_Barrier %s}}
        fputs("{{f}}\\n", stderr);
        return P{{f}}{{argList}};
        {{endfn}}""" % " ".join(names))
    generate(any_mpi, "-f", "a.w")
    tools.run(any_mpi.tool("mpicc"), "-O2", "-shared", "-fPIC", "wrappers.c", "-o", "libwrap.so")
    # conda-forge's MPICH sets no run path, and its module files are for a newer gfortran.
    is_mpich5 = any_mpi is tools.MPICH5
    folders = f".:{tools.BUILD}/conda/mpich/lib" if is_mpich5 else "."
    for binding in [1] if is_mpich5 else [1, 2, 3]:
        tools.run(any_mpi.tool("mpif90"), f"-DBINDING={binding}", HERE / "caller.F90",
                  "-o", "caller", "-Wl,--as-needed", "-L.", "-lwrap")
        messages = any_mpi.run(2, "./caller", env={"LD_LIBRARY_PATH": folders}).stderr
        assert printed_names(messages) == dict.fromkeys(names, 2), f"binding {binding}"
        pathlib.Path("from fortran").unlink()

    # Sonde's library comes first, and defines PMPI_X too.
    messages = any_mpi.trace(2, "trace", "./caller", env={"LD_LIBRARY_PATH": folders}).stderr
    assert printed_names(messages) == dict.fromkeys(names, 2)
    traced = {call["name"]: call["count"] for call in tools.report("trace")["calls"]
              if call["layer"] in ("mpi", "mpi-io")}
    assert traced["MPI_Ibarrier"] == traced["MPI_File_open"] == 2
