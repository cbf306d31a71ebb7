"""sonde view --html: one file, within its size."""
import json
import os
import pathlib
import random
import re
import shutil

import pytest

from support import tools, viewer
from support.traces import Trace


def write_page(trace, *options, **run_options):
    return tools.sonde("view", trace, "--no-cache", "--html", "page.html", *options, **run_options)


def test_a_small_run_is_whole_and_needs_nothing_else(story):
    assert "less detail" not in write_page(story).stderr
    data = viewer.embedded("page.html")
    assert json.loads(data["omissions"]) == []
    assert len(list(viewer.decode_spans(data["spans"]))) == len(tools.dump(story))
    assert not re.search(r"https?://|\bsrc=", pathlib.Path("page.html").read_text())


def test_names_are_never_markup(story):
    name = "<img onerror=x>&"
    shutil.copytree(story, name)
    write_page(name)
    page = pathlib.Path("page.html").read_text()
    assert "<img" not in page and "<title>&lt;img onerror=x&gt;&amp;</title>" in page


@pytest.fixture(scope="module")
def irregular(tmp_path_factory):
    """Random times and offsets, which do not compress."""
    trace, choose = Trace(ranks=2), random.Random(1)
    for process in trace.ranks:
        for i in range(5000):
            start = i / 100 + choose.random() / 300
            process.call("pwrite", start, start + choose.random() / 300, path="/f", bytes=8,
                         offset=choose.randrange(1 << 40))
    return trace.write(tmp_path_factory.mktemp("view") / "irregular")


@pytest.mark.parametrize("room", [10_000, 60_000, 200_000])
def test_it_coarsens_to_fit_and_says_so(irregular, room):
    refusal = write_page(irregular, "--max-size", 1, status=1).stderr
    assert os.listdir() == []
    size = int(re.search(r"needs (\d+) kB", refusal)[1]) * 1000 + room
    told = write_page(irregular, "--max-size", size).stderr
    data = viewer.embedded("page.html")
    omissions = json.loads(data["omissions"])
    assert os.path.getsize("page.html") <= size
    assert omissions and all(sentence in told for sentence in omissions)
    assert sum(span.count for span in viewer.decode_spans(data["spans"])) == 10_000


def test_a_file_is_replaced_only_by_force(story):
    pathlib.Path("page.html").write_text("mine")
    assert "--force" in write_page(story, status=1).stderr
    assert pathlib.Path("page.html").read_text() == "mine"
    write_page(story, "--force")
    assert "outline" in viewer.embedded("page.html")


@pytest.mark.parametrize("options", [["--max-size", "1M"], ["--html", "x", "--port", "8000"],
                                     ["--port", "65536"], ["--html", "x", "--max-size", "0"]])
def test_wrong_usage(story, options):
    tools.sonde("view", story, *options, status=2)
