"""The two examples show each dataset's bytes down to the system call."""
import os
import sys

from support import tools
from support.sources import site_of_text

RANKS = 2


def check_down_to_posix(path, top, expected, filled=0):
    """Returns the file's datasets by name. `filled` bytes were first written with fill values."""
    [file] = [f for f in tools.report("trace")["files"] if f["path"] == os.path.abspath(path)]
    datasets = {dataset["name"]: dataset for dataset in file["datasets"]}
    for name, size in expected.items():
        layers = datasets[name]["layers"]
        assert layers[top]["bytes_written"] == size
        # PnetCDF's collective writes also update the 8-byte count of records.
        for layer in "mpi-io", "posix":
            assert size <= layers[layer]["bytes_written"] <= size + (32 if top == "pnetcdf" else 0)
    assert abs(file["layers"]["posix"]["bytes_written"] - filled - os.path.getsize(path)) < 8192
    return datasets


def sites_of_large_writes(path):
    return {call["site"] for call in tools.dump("trace", "--layer", "posix")
            if call.get("path") == os.path.abspath(path) and call.get("bytes", 0) >= 4096}


def test_parallel_h5py():
    script, values = "examples/h5py_fields.py", RANKS * 256 * 512
    tools.OPENMPI.trace(RANKS, "trace", sys.executable, tools.ROOT / script)
    datasets = check_down_to_posix("fields.h5", "hdf5", {
        "/fields/pressure": values * 8, "/fields/velocity": values * 4,
        "/fields/density": values * 8}, filled=values * 8)
    assert datasets["/fields/pressure"]["fallbacks"] == 0
    assert datasets["/fields/velocity"]["cause"] == "datatype conversion"
    assert sites_of_large_writes("fields.h5") == {
        site_of_text(script, text) for text in ("chunks=", "pressure[", "velocity[", "density[")}


def test_fortran_pnetcdf():
    source, values = "examples/pnetcdf_climate.f90", RANKS * 4 * 256 * 128
    modules = next(tools.system_libraries().glob("fortran/*/pnetcdf.mod")).parent
    program = tools.OPENMPI.compile(source, f"-I{modules}", "-lpnetcdf")
    tools.OPENMPI.trace(RANKS, "trace", program)
    check_down_to_posix("climate.nc", "pnetcdf", {
        "temperature": values * 8, "wind_u": values * 4, "wind_v": values * 4})
    assert sites_of_large_writes("climate.nc") == {
        site_of_text(source, text) for text in ("nf90mpi_put_var_all", "nf90mpi_wait_all")}
    names = [call["name"] for call in tools.dump("trace", "--layer", "pnetcdf", "--ranks", "0")]
    assert [sum(verb in name for name in names) for verb in ("_put_var", "_iput_", "_wait")] == \
        [4, 8, 4]
