import pytest

from support import large_traces, viewer
from support.traces import Trace


@pytest.fixture(scope="session")
def stencil(tmp_path_factory):
    """Two ranks with 24,000 calls each, which is enough for an index of several levels."""
    return large_traces.write(tmp_path_factory.mktemp("view") / "stencil", 2, 1, 48_000)


@pytest.fixture(scope="session")
def hostile_name():
    return "</script><img src=x onerror=document.title='broken'>&amp;\"'"


@pytest.fixture(scope="session")
def story(tmp_path_factory, hostile_name):
    """Ten seconds: rank 0 sends late, both write through three layers, and then they deadlock."""
    trace = Trace(ranks=2)
    zero, one = trace.ranks
    zero.call("MPI_Send", 3, 3.1, comm=zero.world, peer=1, tag=7, bytes=64, site="halo.c:10")
    one.call("MPI_Recv", 1, 3.2, comm=one.world, peer=0, tag=7, bytes=64, site="halo.c:20")
    for process in trace.ranks:
        process.properties = {"command": f"./app {hostile_name}"}
        path = f"/out/{hostile_name}"
        access = {"path": path, "offset": 4096 * process.rank, "bytes": 4096, "site": "out.c:5"}
        process.call("region", 3.9, 6.1, label=hostile_name)
        process.call("H5Dwrite", 4, 6, path=path, object=hostile_name, bytes=4096, site="out.c:5")
        process.call("MPI_File_write_at", 4.2, 5.8, **access)
        process.call("pwrite", 4.4, 5.6, **access)
        process.call("MPI_Recv", 7, None, comm=process.world, peer=1 - process.rank, tag=8,
                     site="halo.c:30")
    zero.call("pread", 0.2, 0.4, path="/in", offset=0, bytes=100, site="in.c:9", thread=1)
    return trace.write(tmp_path_factory.mktemp("view") / "story", seconds=10)


@pytest.fixture(scope="session")
def story_server(story, tmp_path_factory):
    with viewer.serving(story, "--no-cache", cwd=tmp_path_factory.mktemp("server")) as server:
        yield server
