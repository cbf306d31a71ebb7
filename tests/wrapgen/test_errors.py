"""Bad templates and command lines get one clear line, and no output."""
import os
import pathlib

import pytest

from support import tools

FAULTS = [
    ("{{fn f MPI_Send}}\n{{callfn}}", 2, "{{fn}} has no {{endfn}}"),
    ("{{fn f MPI_Send}}\n{{endfnall}}", 3, "the {{fn}} of line 2 needs {{endfn}}"),
    ("{{endfn}}", 2, "belongs to no open block"),
    ("{{fn f MPI_Send\n\n", 2, "has no closing }}"),
    ("{{fn f MPI_Send}}\n{{callfn}\n{{endfn}}", 3, "{{callfn has no closing }}"),
    ("{{list 'a}}", 2, "is not closed"),
    ("{{nonsense}}", 2, "{{nonsense}} is no macro"),
    ("{{fn f MPI_Barrier}}\n{{dest}}{{endfn}}", 3, "the arguments (comm) (in MPI_Barrier)"),
    ("{{fn f MPI_Barrier}}\n\n{{1}}{{endfn}}", 4, "past the last argument"),
    ("{{fn f MPI_Barrier}}{{args 7}}{{endfn}}", 2, "has no item '7'"),
    ("{{fn f MPI_Sned}}{{endfn}}", 2, "does not declare MPI_Sned"),
    ("{{fn MPI_Send MPI_Barrier}}{{endfn}}", 2, "needs a variable's name before MPI_Send"),
    ("{{fn f}}{{endfn}}", 2, "needs a variable, and then functions"),
    ("{{fnall}}\n{{endfnall}}", 2, "needs a variable"),
    ("{{callfn}}", 2, "belongs in a wrapper"),
    ("{{args}}", 2, "only in a block over functions"),
    ("{{fnall f}}\n{{fn g MPI_Send}}{{endfn}}{{endfnall}}", 3, "inside another wrapper"),
    ("{{fn f MPI_Send}}{{vardecl int a = 1}}{{endfn}}", 2, "without initialisers"),
    ("{{fn f MPI_Send}}{{vardecl a}}{{endfn}}", 2, "cannot declare 'a'"),
    ("{{sub a ( b}}", 2, "bad regular expression"),
    ("{{sub a b}}", 2, "needs 3 or more words"),
    ("{{error too old}}", 2, "too old"),
    ("a\0b", 2, "NUL byte"),
    ("{{list " * 500, 2, "nest more than 100 deep"),
    ("{{def a %s}}" % ("x" * 10000) + "{{def a {{a}} {{a}}}}" * 40, 2, "limit of 256 MiB"),
]


@pytest.mark.parametrize("template, line, cause", FAULTS, ids=[fault[2] for fault in FAULTS])
def test_template_fault(wrapgen, template, line, cause):
    result = wrapgen("int fine;\n" + template, "a.w", "-o", "out.c", status=1)
    assert result.stderr.startswith(f"sonde: a.w:{line}: ") and result.stderr.count("\n") == 1
    assert cause in result.stderr
    assert os.listdir() == ["a.w"]


def test_failure_keeps_the_old_output_and_prints_no_code(wrapgen):
    pathlib.Path("out.c").write_text("old")
    wrapgen("int a;\n{{oops}}", "-w", "a.w", "-o", "out.c", status=1)
    assert pathlib.Path("out.c").read_text() == "old"
    assert wrapgen("int a;\n{{oops}}", status=1).stdout == ""


def test_output_through_a_link(wrapgen):
    pathlib.Path("real.txt").write_text("old")
    os.symlink("real.txt", "link.txt")
    wrapgen("new", "-s", "a.w", "-o", "link.txt")
    assert pathlib.Path("real.txt").read_text() == "new\n" and os.path.islink("link.txt")


def test_bad_command_lines(wrapgen):
    pathlib.Path("proto").write_text("1\nint\nMPI_Send\nmany\n")
    for words, status, cause in [(["-g"], 2, "at least one template"),
                                 (["--dialect", "m4", "a.w"], 2, "not 'm4'"),
                                 (["absent.w"], 1, "cannot read absent.w"),
                                 (["a.w", "-o", "no/out.c"], 1, "cannot write no/out.c"),
                                 (["a.w", "-o", "./a.w"], 1, "would replace a template"),
                                 (["a.w", "-p", "proto"], 1, "proto:4: a count belongs here"),
                                 (["a.w", "--header", "a.w"], 1, "declares no MPI function")]:
        assert cause in wrapgen("int a;", *words, status=status).stderr
    for compiler in ("./no-such-mpicc", "false"):
        result = tools.sonde("wrapgen", "-c", compiler, "a.w", status=1)
        assert f"cannot read mpi.h with {compiler}" in result.stderr
