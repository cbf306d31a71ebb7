"""The right bytes arrive, whatever the types, the hints and the interference."""
import pathlib
import shlex

import pytest

from support import tools


def digests(output):
    return dict(line.split() for line in output.splitlines())


def test_random_access_matches_the_model(any_programs):
    assert len(digests(any_programs.run(2, "random_access", 1, 25, 20000, "engine"))) == 25


@pytest.mark.parametrize("ranks, trials, size", [
    (1, 20, 20000), (3, 15, 20000), (4, 2, 1500000), (5, 10, 20000), (7, 10, 20000)])
def test_random_access_on_other_rank_counts(openmpi, ranks, trials, size):
    output = openmpi.run(ranks, "random_access", 100 * ranks, trials, size, "engine")
    assert len(digests(output)) == trials


def test_random_access_matches_the_library(programs):
    arguments = (1, 15, 20000)
    library = programs.mpi.run(2, programs.build("random_access"), *arguments, "library").stdout
    assert len(digests(library)) == 15
    assert digests(programs.run(2, "random_access", *arguments, "tame")) == digests(library)


def test_failing_short_and_interrupted_system_calls(mpich):
    mpich.run(2, "faults")


def test_a_failing_aggregator_among_several(openmpi):
    openmpi.run(3, "faults")


def test_concurrent_writers_keep_each_others_bytes(openmpi):
    openmpi.run(4, "races")


def test_a_transfer_beyond_2_gib(mpich):
    mpich.run(1, "huge")


@pytest.mark.full
def test_a_full_disk_fails_the_write_on_all_ranks(openmpi):
    pathlib.Path("small").mkdir()
    job = [*openmpi.mpi.launcher(3), tools.SONDE, "run", "-o", "trace", "--engine",
           openmpi.build("pattern"), "small/file", "cb_buffer_size=65536", 300000, 1, 3, 1]
    script = f"mount -t tmpfs -o size=1m none small && {shlex.join(map(str, job))}"
    assert tools.run("unshare", "--mount", "sh", "-c", script).stdout.startswith("full ")
