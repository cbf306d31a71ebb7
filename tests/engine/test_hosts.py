"""Jobs on several emulated hosts, which talk over TCP."""
import pathlib

import pytest

from support import hosts, tools

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def cluster():
    with hosts.Cluster(2) as started:
        yield started


def test_random_access(cluster, openmpi):
    output = cluster.trace(openmpi.mpi, 5, "trace", "--engine", "--summary",
                           openmpi.build("random_access"), 900, 6, 20000, "engine").stdout
    assert len(output.splitlines()) == 6


def test_the_shared_pointer_lies_beside_the_data(cluster, mpich, hints_file):
    cluster.trace(mpich.mpi, 2, "trace", "--engine", mpich.build("interface"), env=hints_file)
    folders = {pathlib.Path(call["path"]).parent for call in tools.dump("trace")
               if ".shfp." in call.get("path", "")}
    assert folders == {pathlib.Path.cwd()}


@pytest.mark.parametrize("hints, aggregators", [
    ("cb_nodes=2", {0, 2}), ("cb_config_list=node2:*", {2, 3})])
def test_aggregators_are_chosen_by_host(cluster, openmpi, hints, aggregators):
    cluster.trace(openmpi.mpi, 4, "trace", "--engine", openmpi.build("pattern"), "data", hints,
                  100000, 1, 4, 1)
    assert {call["rank"] for call in tools.dump("trace") if call["name"] == "engine:write"} == \
        aggregators
