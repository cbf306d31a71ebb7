"""Programs written for MPE, built with mpecc and mpefc on real MPI libraries."""
import collections
import os
import pathlib
import shlex
import shutil
import socket
import tempfile

import pytest

from support import tools

HERE = pathlib.Path(__file__).parent
STRICT = ["-Wall", "-Wextra", "-Werror", "-pthread"]
# Of each rank of old_styles.c.
STATES = {"early": 1, "odd start": 1, "late": 1, "paused": 1, "state 101/102": 1,
          "state 200/201": 1, "state 601/602": 1, "recursive": 2, "overlapping": 1, "packed": 1,
          "ROMIO: write": 1, "ROMIO: data exchange": 1, "threaded": 2000}
MARKS = {"event 300": 1, "event 5100": 1, "event 5101": 1, "one form": 1, "other form": 1,
         "short": 3, "copied": 5,
         "recursive (never started)": 1, "overlapping (never ended)": 1,
         "ROMIO: collective write (never started)": 1}


def counts(trace, layer="user"):
    return {call["name"]: call["count"] for call in tools.report(trace)["calls"]
            if call["layer"] == layer}


def check_old_styles(trace):
    report = tools.report(trace)
    assert report["run"]["complete"] and report["run"]["ranks"] == 2 and not report["unfinished"]
    assert counts(trace) == {name: 2 * count for name, count in
                             {**STATES, **MARKS, "MPE_Log_send": 2, "MPE_Log_receive": 1}.items()}
    assert report["messages"] == {"count": 2, "bytes": 8, "unmatched": 0, "backwards": 0}

    calls = collections.defaultdict(list)
    for call in tools.dump(trace, "--layer", "user", "--ranks", 1):
        calls[call["name"]].append(call)
    assert {name for name in calls if calls[name][0]["type"] == "state"} == set(STATES)
    assert calls["odd start"][0]["color"] == "steel blue:vlines3"
    assert calls["packed"][0]["site"].startswith("old_styles.c:")
    assert [(call["data"], call["end_data"]) for call in calls["recursive"]] == [(1, 10), (2, 20)]
    (outer, inner), (overlapping,) = calls["recursive"], calls["overlapping"]
    times = [outer["start"], inner["start"], overlapping["start"], inner["end"], outer["end"],
             overlapping["end"]]
    assert times == sorted(times)
    assert calls["packed"][0]["info"] == "abc step=-7 t=0.25 h=-2 x=0xff e=1.5"
    assert calls["packed"][0]["start_info"] == "begun"
    assert [call.get("info") for call in calls["short"]] == ["n=1", "end", None]
    assert [call.get("info") for call in calls["copied"]] == [
        "n=0 t=0", "n=1 t=0.5", "n=1 t=0.5", None, None]
    assert [(call["peer"], call["tag"], call["bytes"]) for call in calls["MPE_Log_send"]] == [
        (0, 7, 4), (0, 8, 100)]
    assert len({call["thread"] for call in calls["threaded"]}) == 4


@pytest.mark.parametrize("switch", ["-log", "-mpilog"])
def test_old_styles_alone_and_under_sonde_run(any_mpi, build, switch):
    app = build(any_mpi, "old_styles.c", switch, *STRICT)
    result = any_mpi.run(2, app)
    assert result.stdout == "logs/a name.sonde\n"
    assert result.stderr.count("sonde:") == result.stderr.count("wrote logs/a name.sonde") == 1
    assert sorted(os.listdir()) == ["app", "logs"]
    check_old_styles("logs/a name.sonde")
    once = "Init_thread Sendrecv Comm_split Comm_free Finalize".split()
    expected = {"MPI_Group_free": 4, **{f"MPI_{name}": 2 for name in once}}
    logged = counts("logs/a name.sonde", "mpi")
    assert logged == (expected if switch == "-mpilog" else {})

    shutil.rmtree("logs")
    assert "sonde:" not in any_mpi.trace(2, "run.sonde", app).stderr
    assert sorted(os.listdir()) == ["app", "run.sonde"]
    check_old_styles("run.sonde")
    assert counts("run.sonde", "mpi") == expected


@pytest.mark.full
def test_standard_abi(build):
    app = build(tools.MPICH5, "old_styles.c", "-mpilog", f"-mpicc={tools.MPICH5.tool('mpicc_abi')}")
    tools.MPICH5.run(2, app)
    check_old_styles("logs/a name.sonde")
    assert counts("logs/a name.sonde", "mpi")["MPI_Sendrecv"] == 2


def test_summary_counts_states_and_environment_names_the_trace(build):
    app = build(tools.MPICH, "old_styles.c", "-mpe=mpilog")
    tools.MPICH.run(2, app, env={"SONDE_SUMMARY": "1", "MPE_LOGFILE_PREFIX": "chosen"})
    assert tools.report("chosen.sonde")["run"]["mode"] == "summary"
    counted = counts("chosen.sonde")
    assert (counted["threaded"], counted["recursive"], counted["one form"]) == (4000, 4, 2)


def test_summary_times_states_as_the_program_does(build):
    out = tools.run(build(tools.MPICH, "timed.c"), env={"SONDE_SUMMARY": "1"}, status=-9).stdout
    found = {label["name"]: label for label in tools.report("app.sonde")["annotations"]}
    assert {name: (label["type"], label["count"]) for name, label in found.items()} == {
        "recursive": ("state", 6), "next": ("state", 6), "cut off": ("state", 4),
        "unbalanced": ("event", 4)}
    bounds = {name: (float(least), float(most))
              for name, least, most in (line.split(":") for line in out.splitlines())}
    assert len(bounds) == 3
    for name, (least, most) in bounds.items():
        assert 0.99 * least <= found[name]["seconds"] <= 1.01 * most


@pytest.mark.parametrize("switch", ["-log", "-mpilog", "-mpitrace"])
def test_fortran(mpi, build, switch):
    app = build(mpi, "old_style.f", HERE / "older_style.f", switch, "-lmpe_f2cmpi")
    result = mpi.run(2, app)
    assert tools.report("fortran.sonde")["run"]["complete"]
    shown = [(call["name"], call.get("color"), call.get("data"), call.get("info"), call["site"])
             for call in tools.dump("fortran.sonde", "--layer", "user", "--ranks", 1)]
    assert shown == [("padded name", "red", 5, "n=42", "old_style.f:20"),
                     ("single", "green", None, "a comment", "old_style.f:23"),
                     ("no colour", None, None, None, "older_style.f:4")]
    assert counts("fortran.sonde", "mpi").get("MPI_Barrier") == (2 if switch == "-mpilog" else None)
    assert result.stdout.count("[1] Starting MPI_Barrier...\n") == (switch == "-mpitrace")


@pytest.mark.parametrize("switch, first_id", [("-nolog", -99999), ("-log", 600)])
def test_helpers(mpi, build, switch, first_id):
    mpi.run(2, build(mpi, "helpers.cpp", switch, "-DOMPI_SKIP_MPICXX", *STRICT))
    assert pathlib.Path("order.txt").read_text() == "0101"
    assert [pathlib.Path(f"out.{rank}").read_text() for rank in range(2)] == [
        f"{block} {socket.gethostname()} {first_id}\n" for block in ("1 6", "7 11")]
    if switch == "-log":
        assert counts("app.sonde") == {"from C++": 2}
    else:
        assert not list(pathlib.Path().glob("*.sonde"))


def test_printed_calls_are_also_traced_once(mpi, build):
    app = build(mpi, "../wrapgen/caller.c", "-mpitrace")
    lines = mpi.trace(2, "t", app).stdout.splitlines()
    assert lines.count("[1] Starting MPI_Isend with count = 1, dest = 1, tag = 42...") == 1
    assert lines.count("[0] Ending MPI_File_write_at_all") == 3
    assert counts("t", "mpi-io")["MPI_File_write_at_all"] == 6


def test_shipped_template(mpi, build):
    tools.sonde("wrapgen", "-g", "-c", mpi.tool("mpicc"), "-o", "w.c",
                tools.BUILD / "share/sonde/templates/mpe_io.w")
    result = mpi.run(2, build(mpi, "../wrapgen/caller.c", "-log", "w.c"))
    (trace,) = pathlib.Path().glob("*.sonde")
    assert f"wrote {trace}" in result.stderr
    assert counts(trace) == {"MPI_File_open": 2, "MPI_File_write_at_all": 6, "MPI_File_close": 2,
                             "MPE_Log_send": 2}
    sends = tools.dump(trace, "--name", "MPE_Log_send")
    assert sorted((call["rank"], call["peer"], call["tag"], call["bytes"]) for call in sends) == [
        (0, 1, 42, 4), (1, 0, 42, 4)]
    sent = {"count": 2, "bytes": 8, "unmatched": 0, "backwards": 0}
    assert tools.report(trace)["messages"] == sent
    mpi.run(2, "./app", env={"SONDE_SUMMARY": "1", "SONDE_OUTPUT": "counted"})
    assert tools.report("counted")["messages"].items() >= {"count": 2, "bytes": 8}.items()


def test_name_on_another_file_system(build):
    app = build(tools.MPICH, "old_styles.c", "-pthread")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        pathlib.Path("logs").symlink_to(elsewhere)
        assert tools.MPICH.run(2, app).stdout == "logs/a name.sonde\n"
        check_old_styles("logs/a name.sonde")


def test_killed_program_leaves_its_states(build):
    app = build(tools.MPICH, "killed.c")
    for _ in range(2):
        assert "before MPI_Init" in tools.run(app, status=-9).stderr
    calls = tools.dump("app.sonde")
    assert [(call["name"], call["rank"], call["end"] is None) for call in calls] == [
        ("fatal", 0, False), ("fatal", 0, True)]


def test_configure_checks(mpi, linking_the_recorder):
    """As PETSc and ParallelIO make them, with the folder that looks like MPE's and no run path."""
    prefix = tools.BUILD / "lib/sonde/mpe" / mpi.abi
    search = [f"-I{prefix}/include", f"-L{prefix}/lib"]
    for symbol, *libraries in [("MPE_Log_event", prefix / "lib/libmpe.a"),
                               ("MPE_Log_get_event_number", "-lmpe"),
                               ("MPE_Log_event", "-lmpe_null"),
                               ("MPE_Init_mpi_core", "-llmpe")]:
        pathlib.Path("conftest.c").write_text(
            f"char {symbol}(); int main() {{ {symbol}(0, 0, 0); }}")
        tools.run(mpi.tool("mpicc"), "conftest.c", *search, *libraries)
        tools.run("./a.out")
    pathlib.Path("c89.c").write_text("#include <mpe.h>\n#ifndef MPE_LOG_OK\n#error\n#endif\n")
    tools.run(mpi.tool("mpicc"), "-std=c89", "-c", "c89.c", *search)
    tools.run(mpi.tool("mpicc"), HERE / "../wrapgen/caller.c", *search, "-llmpe", "-lmpe",
              "-lpthread", "-lm", "-o", "pio")
    mpi.run(2, "./pio")
    assert counts("pio.sonde", "mpi-io")["MPI_File_write_at_all"] == 6


def test_mpecc_in_a_moved_tree(mpi, build, tmp_path):
    tree = tmp_path / "moved here"
    for folder in ("bin", "include", "lib"):
        shutil.copytree(tools.BUILD / folder, tree / folder, symlinks=True)
    app = build(mpi, "../wrapgen/caller.c", "-mpilog", tree=tree)
    assert str(tools.BUILD / "lib") not in tools.run("ldd", app).stdout
    mpi.run(2, app)
    assert counts("app.sonde", "mpi")["MPI_Init"] == 2

    (tmp_path / "mpicc").symlink_to(shutil.which(mpi.tool("mpicc")))
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    words = shlex.split(tools.run(tree / "bin/mpecc", "-show", "-mpilog", "a b.c", env=path).stdout)
    assert words[:3] == ["mpicc", f"-I{tree}/include", "a b.c"]
    assert words[3] == f"-L{tree}/lib/sonde/mpe/{mpi.abi}/lib"
    assert words[-2:] == ["-llmpe", "-lmpe"]
    assert tools.run(tree / "bin/mpecc", "-show", "-c", "a.c").stdout.endswith("include -c a.c\n")


def test_mpecc_refusals():
    mpecc = tools.BUILD / "bin/mpecc"
    assert "cannot find" in tools.run(mpecc, "-mpicc=absent", "a.c", status=1).stderr
    assert "does not have" in tools.run(mpecc, "-mpe=mpianim", "a.c", status=2).stderr
    assert "unknown" in tools.run(mpecc, "-mpe=other", "a.c", status=2).stderr
