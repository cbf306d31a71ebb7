import os
import pathlib
import tempfile

import pytest

from support import tools

HERE = pathlib.Path(__file__).parent


@pytest.fixture(scope="session")
def endings():
    return tools.compile_program(HERE / "endings.c")


@pytest.fixture(scope="session")
def rough():
    return tools.compile_program(HERE / "rough.c")


@pytest.fixture
def in_memory(in_own_folder):
    """Works under /dev/shm, which is quick, and which some tracers ignore."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chdir(folder)
        yield
