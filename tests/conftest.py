import pytest

pytest.register_assert_rewrite("support")

from support import tools  # noqa: E402


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def linking_the_recorder(monkeypatch):
    """A program that links a sanitized recorder, as through MPE, must link its runtime too."""
    if tools.SANITIZED:
        flag = " -fsanitize=" + ("thread" if tools.SANITIZED == "tsan" else "address,undefined")
        for name, compiler in tools.LAUNCHER_SETTINGS.items():
            if name.endswith(("_CC", "_CXX", "_FC")):
                monkeypatch.setitem(tools.LAUNCHER_SETTINGS, name, compiler + flag)


@pytest.fixture(scope="session", params=[tools.MPICH, tools.OPENMPI], ids=lambda mpi: mpi.name)
def mpi(request):
    """Each of the distribution's MPI libraries."""
    return request.param


@pytest.fixture(scope="session", ids=lambda mpi: mpi.name, params=[
    tools.MPICH, tools.OPENMPI,
    pytest.param(tools.MPICH5, marks=pytest.mark.full),
    pytest.param(tools.OPENMPI5, marks=pytest.mark.full)])
def any_mpi(request):
    """Those, and under `make test-full` conda-forge's version 5 of each."""
    return request.param
