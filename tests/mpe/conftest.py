import pytest

from support import tools


@pytest.fixture
def build(linking_the_recorder):
    """Builds a program of this folder with mpecc or mpefc, in the current folder."""
    def build(mpi, source, *words, output="app", tree=tools.BUILD):
        path = tools.ROOT / "tests" / "mpe" / source
        wrapper = {".c": "mpicc", ".cpp": "mpicxx", ".f": "mpif90"}[path.suffix]
        name = "fc" if wrapper == "mpif90" else "cc"
        if mpi is tools.MPICH5:  # Its wrapper sets no run path.
            words += (f"-Wl,-rpath,{tools.BUILD}/conda/mpich/lib",)
        built = tools.run(tree / "bin" / f"mpe{name}", f"-mpi{name}={mpi.tool(wrapper)}", "-g",
                          path, *words, "-o", output)
        assert built.stderr == ""
        return f"./{output}"
    return build
