"""Checks that hold for Sonde wherever and however it was built."""
import json
import os
import pathlib

from support import tools


def check_main_job(prefix, mpi=tools.MPICH):
    """Builds the installed example, and traces it with the installed Sonde."""
    sonde = pathlib.Path(prefix).absolute() / "bin/sonde"
    example = f"{prefix}/share/doc/sonde/examples/checkpoint.c"
    tools.run(mpi.tool("mpicc"), "-g", example, "-o", "app")
    assert mpi.run(2, sonde, "run", "./app").stderr == ""
    report = json.loads(tools.run(sonde, "report", "--json").stdout)
    [file] = [each for each in report["files"] if each["path"].endswith("checkpoint.dat")]
    assert report["run"]["complete"] and report["run"]["ranks"] == 2
    assert file["layers"]["mpi-io"]["bytes_written"] == os.path.getsize("checkpoint.dat")
    assert any((each["site"] or "").startswith("checkpoint.c:") for each in report["findings"])


def configure(build, *options, source=tools.ROOT, before=()):
    tools.run(*before, "cmake", "-S", source, "-B", build, "-DSONDE_DEVELOPER_PARTS=OFF",
              "-DSONDE_WERROR=ON", *options)


def build(folder, before=()):
    tools.run(*before, "cmake", "--build", folder, "--parallel", os.cpu_count(), timeout=3000)
