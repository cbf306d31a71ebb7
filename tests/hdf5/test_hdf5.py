"""HDF5's calls, in serial and parallel builds, and under netCDF-4."""
import os
import re
import sys

import pytest

from support import tools
from support.sources import marked_sites

HDF5_2 = tools.BUILD / "conda" / "hdf5"
WHOLE = 40 * 30


def package_flags(package):
    return tools.run("pkg-config", "--cflags", "--libs", package).stdout.split()


def serial_flags(version):
    if version == "1":
        return package_flags("hdf5-serial")
    return [f"-I{HDF5_2}/include", f"-L{HDF5_2}/lib", f"-Wl,-rpath,{HDF5_2}/lib", "-lhdf5"]


@pytest.fixture(scope="module", params=["1", pytest.param("2", marks=pytest.mark.full)])
def objects(request, tmp_path_factory):
    """The program's folder, its calls, and its output with and without Sonde."""
    folder = tmp_path_factory.mktemp("objects")
    program = tools.compile_program("tests/hdf5/objects.c", *serial_flags(request.param))
    plain = tools.run(program, cwd=tmp_path_factory.mktemp("plain"))
    traced = tools.sonde("run", "-o", "trace", program, cwd=folder)
    return folder, tools.dump(folder / "trace", "--layer", "hdf5"), plain, traced


def pick(calls, name, *fields):
    return [tuple(call.get(field) for field in fields) for call in calls if call["name"] == name]


def succeeded(calls):
    return [call for call in calls if "error" not in call]


def test_writes_have_name_shape_chunk_and_stored_bytes(objects):
    calls = succeeded(objects[1])
    assert pick(calls, "H5Dwrite", "object", "shape", "chunk", "bytes") == [
        ("/group/plain", [40, 30], None, WHOLE * 8),
        ("/group/chunked", [6, 8], [10, 15], 48 * 4),
        ("/group/chunked", [51], [10, 15], 51 * 4),
        ("/group/chunked", [2], [10, 15], 2 * 4),
        ("/group/chunked", [0], [10, 15], 0),
        ("/group/linked", [40, 30], None, WHOLE)]
    assert pick(calls, "H5Dcreate2", "object", "shape", "chunk")[:2] == [
        ("/group/plain", [40, 30], None), ("/group/chunked", [40, 30], [10, 15])]
    assert [(call["object"], call["bytes"]) for call in calls if "_chunk" in call["name"]] == \
        2 * [("/group/chunked", 600)]


def test_objects_reached_by_index_reference_and_external_link(objects):
    folder, calls = objects[:2]
    path = str(folder / "objects.h5")
    assert pick(calls, "H5Dread", "path", "object", "bytes") == [
        (path, "/group/linked", WHOLE), (path, None, WHOLE * 8),
        (path, "/group/chunked", WHOLE * 4)]
    assert pick(calls, "H5Fclose", "path") == [(path,), (str(folder / "links.h5"),)]
    assert {call.get("path") for call in succeeded(calls)} == {path, str(folder / "links.h5"), None}


def test_attributes(objects):
    calls = succeeded(objects[1])
    for name in "H5Awrite", "H5Aread":
        assert pick(calls, name, "object", "shape", "bytes") == [("/group/plain@range", [3], 6)]


def test_failures_are_recorded_and_look_as_they_do_untraced(objects):
    _, calls, plain, traced = objects
    assert "old handler" in plain.stdout and "HDF5-DIAG" in plain.stderr
    assert traced.stdout == plain.stdout
    assert re.sub(r"(?m)^sonde: .*\n", "", traced.stderr) == plain.stderr
    failed = [call for call in calls if "error" in call]
    assert [call["name"] for call in failed] == \
        3 * [*3 * ["H5Dwrite"], "H5Dopen2", "H5Dwrite", "H5Aread", "H5Gopen2", "H5Fopen"]
    assert pick(failed, "H5Dopen2", "object", "error") == 3 * [("/missing", "Object not found")]
    assert not any(call.get("bytes") for call in failed)


@pytest.mark.full
@pytest.mark.parametrize("objects", ["2"], indirect=True)
def test_multi_and_async_forms(objects):
    calls = objects[1]
    assert pick(calls, "H5Dwrite_async", "object", "shape", "bytes") == [("/async", [100], 400)]
    for name in "H5Dwrite_multi", "H5Dread_multi_async":
        [(notes,)] = pick(calls, name, "notes")
        assert [(note["object"], note["bytes"]) for note in notes] == \
            [("/async", 400), ("/multi", WHOLE * 8)]


def test_collective_transfers_and_why_not(mpi):
    program = mpi.compile("tests/hdf5/collective.c", *package_flags(f"hdf5-{mpi.name}"))
    mpi.trace(2, "trace", program, "ufs:data.h5" if mpi is tools.MPICH else "data.h5")
    calls = tools.dump("trace", "--ranks", "1")
    assert pick(calls, "H5Dwrite", "object", "collective_asked", "collective_used", "cause") == [
        ("/collective", 1, 1, None), ("/independent", 0, 0, None),
        ("/transformed", 1, 0, "a data transform")]
    assert set(pick(calls, "H5Dwrite", "path", "bytes")) == {(os.path.abspath("data.h5"), 8000)}
    below = [c["name"] for c in calls if c["layer"] == "mpi-io" and c.get("bytes") == 8000]
    assert below == ["MPI_File_write_at_all", "MPI_File_write_at", "MPI_File_write_at"]


@pytest.mark.parametrize("other", ["mpich", pytest.param("2", marks=pytest.mark.full)])
def test_two_copies_in_one_process(other):
    """Both copies give out the same ids, so a call to the wrong one would seem to work."""
    flags = [serial_flags("2") if other == "2" else package_flags("hdf5-mpich"), serial_flags("1")]
    plugins = [tools.compile_program("tests/hdf5/writer.c", "-shared", "-fPIC", *f) for f in flags]
    script = """import ctypes, sys
a, b = map(ctypes.CDLL, sys.argv[1:])
sys.exit(a.begin(b"a", 10) or b.begin(b"b", 200) or a.finish() or b.finish())"""
    tools.sonde("run", "-o", "trace", sys.executable, "-S", "-c", script, *plugins)
    assert pick(tools.dump("trace", "--layer", "hdf5"), "H5Dwrite", "path", "object", "bytes") == [
        (os.path.abspath("a"), "/a", 40), (os.path.abspath("b"), "/b", 800)]
    assert "( 200 )" in tools.run("h5dump", "-H", "b").stdout


def test_wrapper_fails_cleanly_without_its_library():
    script = "import ctypes; c = ctypes.CDLL(None); print(c.H5Dwrite_multi(), c.ncmpi_sync(0))"
    done = tools.sonde("run", "-o", "trace", sys.executable, "-S", "-c", script)
    assert done.stdout == "-1 -128\n"


def test_netcdf4_shows_through_hdf5():
    source = "tests/hdf5/netcdf4.c"
    program = tools.compile_program(source, *package_flags("netcdf-mpi"),
                                    f"-I{tools.system_libraries()}/netcdf/mpi/include")
    tools.sonde("run", "-o", "trace", program)
    calls = tools.dump("trace", "--layer", "hdf5")
    assert pick(calls, "H5Dwrite", "path", "object", "chunk", "bytes", "site") == [
        (os.path.abspath("data.nc"), "/ocean/salinity", [10, 25], 4000,
         marked_sites(source)["put"])]


def test_serial_h5py_from_threads_and_after_chdir():
    script = """import h5py, os, threading
with h5py.File("data.h5", "w") as file:
    os.chdir("/")
    def write(number):
        for part in range(50):
            file[f"{number}/{part}"] = [1.0] * (number + 1)
    threads = [threading.Thread(target=write, args=(n,)) for n in range(4)]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
    file["0"].attrs["step"] = 7
    print(file["3/49"].file["0"].attrs["step"])"""
    assert tools.sonde("run", "-o", "trace", sys.executable, "-c", script).stdout == "7\n"
    calls = tools.dump("trace", "--layer", "hdf5")
    path = os.path.abspath("data.h5")
    assert sorted(pick(calls, "H5Dwrite", "path", "object", "bytes", "site")) == sorted(
        (path, f"/{n}/{part}", 8 * (n + 1), "<string>:6") for n in range(4) for part in range(50))
    assert pick(calls, "H5Aread", "path", "object", "bytes") == [(path, "/0@step", 8)]


@pytest.mark.parametrize("mode", [[], ["--summary"]], ids=["trace", "summary"])
def test_dataset_that_is_linked_after_it_is_written(mode):
    script = """import h5py
with h5py.File("data.h5", "w") as file:
    file["x"] = [1.0] * 100
    file["x"][:10] = 2.0
    file.create_dataset(None, data=[1.0])"""
    tools.sonde("run", "-o", "trace", *mode, sys.executable, "-c", script)
    [file] = [f for f in tools.report("trace")["files"] if f["path"].endswith("data.h5")]
    assert {d["name"]: d["layers"]["hdf5"]["bytes_written"] for d in file["datasets"]} == \
        {"/x": 880, "(anonymous 2)": 8}
