import dataclasses

import pytest

from support import tools


@dataclasses.dataclass(frozen=True)
class Programs:
    """Builds and runs the programs in tests/engine/programs with one MPI library."""
    mpi: tools.Mpi

    def build(self, name, *flags):
        source = name if "." in name else f"{name}.c"
        return self.mpi.compile(f"tests/engine/programs/{source}", "-rdynamic", *flags)

    def run(self, ranks, name, *arguments, options=("--summary",), **settings):
        """Runs a program with the engine, recording into `trace`. Returns its output."""
        return self.mpi.trace(ranks, "trace", "--engine", *options, self.build(name), *arguments,
                              **settings).stdout

    def calls(self, ranks, name, *arguments, **settings):
        """Runs a program with the engine, and returns the calls in its trace."""
        self.run(ranks, name, *arguments, options=(), **settings)
        return tools.dump("trace")


@pytest.fixture
def programs(mpi):
    return Programs(mpi)


@pytest.fixture
def any_programs(any_mpi):
    return Programs(any_mpi)


@pytest.fixture
def openmpi():
    """For more ranks than cores: Open MPI yields, where MPICH spins."""
    return Programs(tools.OPENMPI)


@pytest.fixture
def mpich():
    return Programs(tools.MPICH)


@pytest.fixture
def hints_file(tmp_path):
    """The environment in which the program `interface` finds the hints that it expects."""
    path = tmp_path / "hints.txt"
    path.write_text("striping_unit 8192\n# site defaults\ncb_buffer_size\t111 # small\n"
                    "cb_buffer_size 222\nnot a hint\nromio_ds_read disable")
    return {"ROMIO_HINTS": str(path)}
