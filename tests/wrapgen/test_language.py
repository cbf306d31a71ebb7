"""What the macros expand to."""
import pathlib
import re

import pytest


def in_function(name, text):
    return "{{foreachfn f %s}}%s{{endforeachfn}}" % (name, text)


EXPANSIONS = [
    (in_function("MPI_Barrier", "{{ret_type}} {{sub {{f}} ^MPI_ io_}}({{formals}});"),
     "int io_Barrier(MPI_Comm comm);"),
    (in_function("MPI_Send", "{{0}} {{get_arg 1}} {{args -1}} {{dest}} {{nargs}} {{types 0}}"),
     "buf count comm dest 6 const void*"),
    (in_function("MPI_Comm_dup", "{{argList}} {{argTypeList}} {{apply_to_type MPI_Comm f}}"),
     "(comm, newcomm) (MPI_Comm comm, MPI_Comm *newcomm) f(comm);"),
    (in_function("MPI_Comm_dup", "{{comm_out}} {{zip {{types}} {{list a b c}}}}"),
     "newcomm MPI_Comm a, MPI_Comm* b"),
    (in_function("MPI_Waitany", "{{index}} {{has_arg index}} {{has_arg type}} {{type_of indx}}"),
     "indx 1 0 int*"),
    (in_function("MPI_Waitany", "{{arg_of_type MPI_Status*}}"), "arg_1"),
    (in_function("MPI_Send", "{{arg_of_type int 1}}|{{args_of_type int}}|{{has_type int}}"),
     "dest|count, dest, tag|3"),
    (in_function("MPI_Send", r"{{filter '^MPI_' {{formals}}}}|{{sub {{f}} '(.)_(.)' '\2 \1'}}"),
     "MPI_Datatype datatype, MPI_Comm comm|MPS Iend"),
    (in_function("MPI_Pcontrol MPI_Finalize", "{{argTypeList}}{{argList}}{{variadic}}"),
     "(const int level, ...)(level)1(void)()0"),
    (in_function("MPI_Send MPI_Barrier MPI_Se*", "{{lower {{f}}}}:{{loop_index}}:{{fn_index}} "),
     "mpi_send:0:7 mpi_barrier:1:0"),
    (in_function("MPI_Comm_* MPI_T_* MPI_Nothing* !*dup", "{{f}} "), "MPI_Comm_c2f MPI_T_finalize"),
    ("{{forallfn fn MPI_[GOPW]* MPI_Typo}}{{fn}} {{endforallfn}}",
     "MPI_Barrier MPI_Comm_dup MPI_Finalize MPI_Send"),
    ("{{skip_missing}}" + in_function("MPI_Absent MPI_Send", "{{f}}"), "MPI_Send"),
    (in_function("MPI_Send MPI_Wtime MPI_Finalize",
                 "{{if has_type MPI_Comm}}a{{elif not matches *W*}}b{{else}}c{{endif}}"), "acb"),
    ("{{if and {{declared MPI_Send}} {{not {{declared MPI_No}}}}}}{{def x 1 2}}{{endif}}{{x 1}}",
     "2"),
    ("{{foreach a x {{list y z}}}}{{upper {{a}}}}{{fn_num}}{{endforeach}}", "X0Y1Z2"),
    ('{{join " | " a "b \\" }} c"}} {{fileno}} {{fn_count}}', 'a | b " }} c 0 11'),
    ("int a[][2] = {{1, 2}, {3, 4}}, b[][1] = {{0}}, c[][1] = {{x}, {y}}, d[] = {{{fileno}}};",
     "int a[][2] = {{1, 2}, {3, 4}}, b[][1] = {{0}}, c[][1] = {{x}, {y}}, d[] = {0};"),
]


@pytest.mark.parametrize("template, expected", EXPANSIONS)
def test_expansion(wrapgen, template, expected):
    assert wrapgen(template, "-s", "a.w").stdout.strip() == expected


def test_prototypes(wrapgen):
    assert wrapgen("", "-d").stdout.splitlines() == [
        "int MPI_Barrier(MPI_Comm comm)",
        "int MPI_Comm_c2f(MPI_Comm comm)",
        "int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)",
        "int MPI_Finalize(void)",
        "int MPI_Group_range_incl(int n, int ranges[][3])",
        "int MPI_Op_create(void (*function)(void *in, int *length), int (*arg_1)(void))",
        "int MPI_Pcontrol(const int level, ...)",
        "int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, "
        "MPI_Comm comm)",
        "int MPI_T_finalize(void)",
        "int MPI_Waitany(unsigned long arg_0, const MPI_Status arg_1[], int *indx)",
        "double MPI_Wtime(void)"]


def squeezed(result):
    return " ".join(result.stdout.split())


BARE = ["--no-preamble", "--no-lines"]


def test_layers_nest_across_files_and_locals_get_free_names(wrapgen):
    pathlib.Path("b.w").write_text("""{{fn g MPI_Barrier}}
        rank({{comm}}, &{{t}}); {{callfn}} if ({{returnVal}}) complain({{t}}, {{0}}, {{fileno}});
        {{vardecl unsigned int t, *p[2]}} {{endfn}} int last;""")
    first = """{{fn f MPI_Barrier}} {{vardecl double t}}
        {{t}} = now(); {{callfn}} note("{{f}}", {{t}}); {{endfn}}"""
    assert squeezed(wrapgen(first, *BARE, "-w", "a.w", "-w", "b.w")) == (
        "int last; int MPI_Barrier(MPI_Comm comm) { int returnVal = 0; double t; (void)t; "
        "unsigned int t1; (void)t1; unsigned int *p[2]; (void)p; t = now(); { rank(comm, &t1); "
        "returnVal = PMPI_Barrier(comm); if (returnVal) complain(t1, comm, 1); } "
        'note("MPI_Barrier", t); return returnVal; }')


def test_where_the_dialects_differ(wrapgen):
    template = """{{fn f MPI_Barrier}} /* {{f}} {{odd}} */ "// {{f}}";
        {{foreachfn g MPI_Send}}{{0}};{{endforeachfn}} {{endfn}} int last;"""
    wrap_py = wrapgen(template, *BARE, "a.w")
    assert squeezed(wrap_py) == (
        "int MPI_Barrier(MPI_Comm comm) { int returnVal = 0; (void)comm; "
        '/* {{f}} {{odd}} */ "// MPI_Barrier"; buf; return returnVal; } int last;')
    assert wrap_py.stderr == ""
    wrappergen = wrapgen(template, *BARE, "-w", "a.w")
    assert squeezed(wrappergen) == (
        "int last; int MPI_Barrier(MPI_Comm comm) { int returnVal = 0; /* MPI_Barrier {{odd}} */ "
        '"// MPI_Barrier"; comm; returnVal = PMPI_Barrier(comm); return returnVal; }')
    assert "a.w:1: warning: no {{callfn}}" in wrappergen.stderr
    assert wrapgen(template, *BARE, "--dialect", "wrap.py", "-w", "a.w").stdout == wrap_py.stdout
    assert wrapgen(template, "-w", *BARE, "-i", "pmpi_init_", "a.w").stdout == wrap_py.stdout
    assert "PMPI_Barrier" not in wrapgen(template + "_EXTERN_C_", *BARE, "-w", "a.w").stdout


def test_wrappergen_function_list_and_prototype_file(wrapgen):
    pathlib.Path("list").write_bytes(b"\xef\xbb\xbfMPI_Barrier\r\n MPI_Gone")
    pathlib.Path("proto").write_bytes(b"1\r\nint\r\nMPI_Barrier\r\n1\r\nMPI_Comm \r\nteam\r\n")
    result = wrapgen("{{fn f MPI_Gone}}{{callfn}}{{endfn}}"
                     "{{fnall f}}use({{team}});{{callfn}}{{endfnall}}",
                     *BARE, "-w", "a.w", "-f", "list", "-p", "proto")
    assert re.findall(r"int (MPI_\w+)\(", result.stdout) == ["MPI_Barrier"]
    assert "use(comm);" in result.stdout
    assert "a.w:1: warning: mpi.h does not declare MPI_Gone" in result.stderr


def test_own_names_callees_and_the_rest(wrapgen):
    result = wrapgen("""{{wrapper_linkage static}}{{wrapper_name my_%s}}{{wrapper_callee real.%s}}
        {{fn f MPI_Barrier}}first(); {{callfn}}{{endfn}}
        {{fnrest f MPI_[CGOPSW]*}}{{callfn}}{{endfnrest}}
        {{forallfn f}}{{if wrapped}}{{f}},{{endif}}{{endforallfn}}""", *BARE, "a.w")
    assert squeezed(result) == (
        "static int my_MPI_Barrier(MPI_Comm comm) { int returnVal = 0; first(); "
        "returnVal = real.MPI_Barrier(comm); return returnVal; } "
        "static int my_MPI_Finalize(void) { int returnVal = 0; returnVal = real.MPI_Finalize(); "
        "return returnVal; } MPI_Barrier,MPI_Finalize,")


def test_union_of_headers(wrapgen):
    pathlib.Path("other.i").write_text("int MPI_Abort(int code); int MPI_Barrier(int other);")
    result = wrapgen("{{foreachname f MPI_[AB]*}}{{f}} {{fn_index}} {{declared {{f}}}} {{args}};"
                     "{{endforeachname}}" + in_function("MPI_A*", "wrong"),
                     "-s", "--union", "other.i", "a.w")
    assert squeezed(result) == "MPI_Abort 0 0 code;MPI_Barrier 1 1 comm;"


def test_saved_on_windows(wrapgen):
    template = ('#define A \\\n 1\n{{fn f\nMPI_Send}} // {{endfn}}\n'
                '{{callfn}}\n{{endfn}}\nint a; // b\n')
    clean = wrapgen(template).stdout
    for variant in (template.replace("\n", "\r\n"), "\ufeff" + template, template[:-1],
                    "\ufeff" + template.replace("\n", "\r\n")[:-2]):
        assert wrapgen(variant, "a.w", "-o", "out.c").stderr == ""
        assert pathlib.Path("out.c").read_bytes() == clean.encode()
