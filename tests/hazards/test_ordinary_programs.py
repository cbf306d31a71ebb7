"""Everyday programs give the same results under Sonde, and its bytes agree with strace's."""
import os
import pathlib
import random

import pytest

from support import files, tools

SCRIPTS = {
    "bash": """
        for i in 1 2 3; do echo "line $i"; done > a; exec 7>> a; printf '%s\\n' more >&7
        (cat source/text; echo end) >> a; sort a | uniq -c > b; sed s/1/2/ b > c
        awk '{ print $2 }' c | tr 0-9 a-j > d; cut -c1-3 d > e; grep -c b e; cp a f
        dd if=f of=g bs=1000 status=none; gzip -nk g; md5sum g.gz; wc -l < e
        cd missing 2> err; exit 3""",
    "make": "make -s -j2 -C source && source/hello",
    "tar": "tar --mtime=@0 -czf a.tgz source && mkdir out && tar -xf a.tgz -C out && tar -tf a.tgz",
    "git": """
        cd source; git init -q --template= -b main; git add .; git commit -qm one; echo more >> text
        git commit -qam two; git log --stat; git checkout -q HEAD~1; git status --short""",
    "multiprocessing": f"{files.PYTHON} -B source/pool.py",
    "jemalloc": 'export LD_PRELOAD="libjemalloc.so.2 $LD_PRELOAD"; sort -r source/text > a; cp a b',
}
SOURCES = {
    "Makefile": "hello: hello.o two.o\n",
    "hello.c": '#include <stdio.h>\nint two(void);\nint main(void) { printf("%d\\n", two()); }\n',
    "two.c": "int two(void) { return 2; }\n",
    "text": "".join(f"{n}\n" for n in random.Random(1).sample(range(100000), 5000)),
    "pool.py": """import multiprocessing
def work(name):
    with open(name, "w") as out:
        return out.write(open("source/text").read())
if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(pool.map(work, [method + str(i) for i in range(6)]))
""",
}
# Programs seek about in these through a stream, and so leave some of its read-ahead untaken.
READ_IN_PART = {("make", "hello.o"), ("make", "two.o"), ("make", "hello"),
                ("multiprocessing", "pool.py")}
SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "MAKEFLAGS": "", **{
    f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "test", "EMAIL": "test@localhost", "DATE": "@0 +0000"}.items()}}


def enter(folder):
    (folder / "source").mkdir(parents=True)
    os.chdir(folder)
    for name, text in SOURCES.items():
        pathlib.Path("source", name).write_text(text)


def contents():
    """Git's index holds inode numbers and times."""
    return {path: path.read_bytes() for path in pathlib.Path().rglob("*")
            if path.is_file() and files.local(str(path.absolute())) and path.name != "index"}


@pytest.mark.parametrize("name", SCRIPTS)
def test_same_results_and_the_kernels_bytes(name, tmp_path):
    if name == "jemalloc" and tools.SANITIZED:
        pytest.skip("a sanitizer has its own allocator")
    command = ["bash", "-c", SCRIPTS[name]]
    options = {"env": SETTINGS, "status": 3 if name == "bash" else 0}
    enter(tmp_path / "alone")
    alone, expected = tools.run(*command, **options), contents()
    enter(tmp_path / "traced")
    traced, truth = files.traced_with_strace(*command, logs=tmp_path / "logs", **options)
    assert (traced.stdout, traced.stderr, contents()) == (alone.stdout, alone.stderr, expected)
    moved, buffered = files.moved(), files.moved(layers=["stdio"])
    assert moved.keys() == truth.keys() != set()
    for path, (read, written) in truth.items():
        assert moved[path][1] == written, path
        if (name, pathlib.Path(path).name) in READ_IN_PART:
            assert 0 < buffered[path][0] <= moved[path][0] < read, path
        else:
            assert moved[path][0] == read, path
