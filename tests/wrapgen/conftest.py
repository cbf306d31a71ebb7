import pathlib

import pytest

from support import tools

SMALL_HEADER = pathlib.Path(__file__).with_name("small_mpi.h")


@pytest.fixture
def wrapgen():
    """Saves a template as a.w, and runs the generator on the small header."""
    def generate(template, *words, **options):
        data = template if isinstance(template, bytes) else template.encode()
        pathlib.Path("a.w").write_bytes(data)
        return tools.sonde("wrapgen", "--header", SMALL_HEADER, *(words or ["a.w"]), **options)
    return generate
