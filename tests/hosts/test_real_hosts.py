"""Real jobs on emulated hosts."""
import pathlib

import pytest

from support import tools
from support.hosts import Cluster
from support.tools import SONDE, report, sonde

ROUNDS = 10


@pytest.fixture(scope="module")
def cluster():
    with Cluster(2) as made:
        yield made


@pytest.fixture(scope="module")
def skewed():
    return {"LD_PRELOAD": str(tools.compile_program("tests/hosts/skew.c", "-shared", "-fPIC"))}


def check_aligned(hosts):
    result = report("t.sonde")
    run = result["run"]
    assert (run["ranks"], run["hosts"], run["complete"]) == (2, hosts, True)
    assert result["messages"] == {"count": 2 * ROUNDS, "bytes": 8 * ROUNDS, "unmatched": 0,
                                  "backwards": 0}
    assert run["seconds"] < 600 and 0 < run["clock_uncertainty"] < 1
    starts = {call["rank"]: call["start"] for call in tools.dump("t.sonde", "--layer", "mpi")}
    assert abs(starts[0] - starts[1]) < 60


@pytest.mark.full
def test_sonde_inside_the_launcher(cluster, mpi, skewed):
    forward = ["-x", "LD_PRELOAD"] if mpi.abi == "openmpi" else []
    done = cluster.run(*cluster.launcher(mpi, 2), *forward, SONDE, "run", "-o", "t.sonde",
                       mpi.compile("tests/hosts/ring.c"), env=skewed)
    assert sorted(done.stdout.splitlines()) == ["0 node1 -", "1 node2 -"]
    check_aligned(hosts=2)


@pytest.mark.full
def test_sonde_around_the_launcher_beside_the_users_own_variable(cluster, any_mpi, skewed):
    own = ["-x", "OWN=mine"] if any_mpi.abi == "openmpi" else ["-genv", "OWN", "mine"]
    done = cluster.run(SONDE, "run", "-o", "t.sonde", "--layer", "mpi",
                       *cluster.launcher(any_mpi, 2), *own, any_mpi.compile("tests/hosts/ring.c"),
                       env=skewed)
    assert sorted(done.stdout.splitlines()) == ["0 node1 mine", "1 node2 mine"]
    assert "SONDE" not in done.stderr
    check_aligned(hosts=3)
    assert {call["layer"] for call in tools.dump("t.sonde")} == {"mpi"}


@pytest.mark.full
@pytest.mark.parametrize("words", [["--mca", "mca_base_env_list", "OWN"], ["--tune", "own.conf"],
                                   ["-x", "OWN", "-x", "LD_PRELOAD=libm.so.6"]])
def test_open_mpi_keeps_the_users_other_ways_of_forwarding(cluster, words):
    pathlib.Path("own.conf").write_text("-x OWN\n")
    pathlib.Path("bin").mkdir()
    pathlib.Path("bin/shell").symlink_to("/bin/sh")
    done = cluster.run(SONDE, "run", "--path", "/a b", *cluster.launcher(tools.OPENMPI, 1), *words,
                       "--path", pathlib.Path("bin").resolve(), "shell", "-c",
                       'echo "$OWN $SONDE_PATHS $LD_PRELOAD"', env={"OWN": "mine"})
    assert done.stdout.startswith("mine /a b ") and "libsonde-trace.so" in done.stdout
    assert ("libm.so.6" in done.stdout) == ("-x" in words)


def test_job_with_untraced_ranks_finishes_and_names_them(mpi):
    ring = mpi.compile("tests/hosts/ring.c")
    done = mpi.run(1, ring, ":", "-n", 1, SONDE, "run", "-o", "t.sonde", ring)
    assert len(done.stdout.splitlines()) == 2
    assert report("t.sonde")["run"]["missing_ranks"] == [0]
    assert "rank 0 left no trace" in sonde("report", "t.sonde").stdout


@pytest.mark.full
@pytest.mark.parametrize("hours", ["1", "-1"])
def test_a_hang_shows_whatever_the_launchers_clock(cluster, skewed, hours):
    cluster.run(SONDE, "run", "-o", "t.sonde", "timeout", 5, *cluster.launcher(tools.MPICH, 2),
                tools.MPICH.compile("tests/hosts/ring.c"), "hang",
                env={**skewed, "SKEW_HOURS": hours}, status=None)
    result = report("t.sonde")
    assert result["standstill"]["state"] == "deadlocked"
    assert 3 < result["run"]["seconds"] < 600
