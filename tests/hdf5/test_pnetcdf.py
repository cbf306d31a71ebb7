"""PnetCDF's calls, checked against the library's own count of bytes."""
import re

import pytest

from support import tools


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pnetcdf")
    program = tools.OPENMPI.compile("tests/hdf5/pnetcdf.c", "-lpnetcdf")
    output = tools.OPENMPI.trace(1, "trace", program, cwd=folder).stdout
    return folder, tools.dump(folder / "trace", "--layer", "pnetcdf"), output


def test_blocking_transfers(job):
    folder, calls, _ = job
    moved = [call for call in calls if re.match("ncmpi_(put|get)_", call["name"]) and
             "error" not in call]
    assert [(c["name"][6:], c["object"], c.get("shape"), c["bytes"]) for c in moved] == [
        ("put_att_text", "@title", None, 5),
        ("put_att_double", "grid@range", None, 8),
        ("put_var_double_all", "grid", [10, 20], 800),
        ("put_vara_all", "grid", [2, 3], 24),
        ("put_vars_double_all", "grid", [3, 4], 48),
        ("put_varm_double_all", "grid", [2, 5], 40),
        ("put_varn_double_all", "grid", [7], 28),
        ("put_vara_double_all", "scalar", None, 8),
        ("put_vard_all", "grid", None, 20),
        ("put_var1_double", "row", [1], 2),
        ("put_vara", "grid", [2, 2], 0),
        ("get_var_double", "row", [20], 40)]
    assert {call["path"] for call in moved} == {str(folder / "data.nc")}
    assert all(call["collective_used"] == call["name"].endswith("_all") for call in moved[2:])
    [many] = [call for call in calls if "mput" in call["name"]]
    assert [(note["object"], note["bytes"]) for note in many["notes"]] == \
        [("grid", 16), ("row", 18)]


def test_requests_are_tied_to_their_wait(job):
    calls = job[1]
    posts = {call["request"]: call["name"][6:] for call in calls if "request" in call}
    assert [[(posts[n["request"]], n["object"], n["bytes"]) for n in call.get("notes", [])]
            for call in calls if re.search("wait|cancel", call["name"])] == [
        [("bput_vara_double", "row", 22)],
        [],
        [("iget_var_double", "scalar", 8)],
        [("iput_vara_double", "grid", 28)],
        2 * [("iput_var1_double", "row", 2)],
        [("iput_var_double", "grid", 0)]]


def test_totals_equal_the_librarys(job):
    folder, _, output = job
    totals = {"put": 0, "get": 0}
    for row in tools.report(folder / "trace", "--all")["calls"]:
        if found := re.match("ncmpi_[ibm]?(put|get)_var", row["name"]):
            totals[found[1]] += row["bytes"]
    assert output.split() == [str(totals["put"]), str(totals["get"])]


def test_errors(job):
    assert [(call["error"], call.get("bytes", 0)) for call in job[1] if "error" in call] == [
        (name, 0) for name in ("NC_EEDGE", "NC_ENOTVAR", "NC_EBADID", "NC_ENOENT", "NC_ENOTINDEP")]


def test_every_function_but_the_inquiries_is_wrapped():
    def exported(library):
        symbols = tools.run("nm", "-D", "--defined-only", library).stdout
        return set(re.findall(r" (ncmpi_\w+)", symbols))

    theirs = exported(tools.run("gcc", "-print-file-name=libpnetcdf.so").stdout.strip())
    local = {name for name in theirs if re.search("_inq|strerr|default_format|file_info", name)}
    assert exported(tools.BUILD / "lib" / "libsonde-trace.so") == theirs - local
