"""The generated C, compiled against a stand-in for the library."""
import pathlib
import random
import re

from support import tools

HEADER = pathlib.Path(__file__).with_name("small_mpi.h")
LIBRARY = '#include <stdio.h>\nint PMPI_Barrier(int comm) { puts("real"); return comm; }\n'


def compile_output(*flags, **options):
    pathlib.Path("mpi.h").write_text(HEADER.read_text())
    return tools.run("gcc", "-I.", "-Wall", "-Wextra", "-Werror", "out.c", *flags, **options)


def run_output(*flags):
    pathlib.Path("library.c").write_text(LIBRARY)
    compile_output("library.c", *flags)
    return tools.run("./a.out").stdout.split()


def test_random_layers_run_as_a_model_says(wrapgen):
    chance = random.Random(5)
    layers = [(chance.choice([1, 1, 1, 2]), chance.randrange(4)) for _ in range(14)]
    layers.sort(key=lambda layer: layer[1])
    files = ["", "", "", ""]
    for number, (calls, file) in enumerate(layers):
        local = chance.choice(["t", "t1", "comm"])
        files[file] += ('{{fn f MPI_Barrier}}{{vardecl int L}} {{L}} = N; puts("inN");\n'
                        + "{{callfn}}\n" * calls + 'printf("out%d\\n", {{L}});{{endfn}}\n'
                        ).replace("L", local).replace("N", str(number))
    for number, text in enumerate(files):
        pathlib.Path(f"{number}.w").write_text(text)
    wrapgen('int main(void) { printf("%d\\n", MPI_Barrier(7)); }',
            "a.w", "0.w", "1.w", "2.w", "3.w", "-o", "out.c")

    expected = ["real"]
    for number, (calls, _) in reversed(list(enumerate(layers))):
        expected = [f"in{number}", *expected * calls, f"out{number}"]
    assert run_output() == [*expected, "7"]


def test_guard_is_per_thread_and_survives_an_early_return(wrapgen):
    wrapgen("""#include <pthread.h>
        static void *other(void *unused) { MPI_Barrier(2); return unused; }
        {{fn f MPI_Barrier}}
            pthread_t thread;
            printf("wrapper%d\\n", {{comm}});
            if ({{comm}} != 1) return 0;
            MPI_Barrier(9);
            pthread_create(&thread, NULL, other, NULL);
            pthread_join(thread, NULL);
        {{endfn}}
        int main(void) { MPI_Barrier(0); MPI_Barrier(1); MPI_Barrier(3); }""",
            "-g", "a.w", "-o", "out.c")
    assert run_output("-O2", "-pthread") == ["wrapper0", "wrapper1", "real", "wrapper2", "wrapper3"]


def test_branches_of_an_if_get_their_own_wrappers(wrapgen):
    result = wrapgen("""#ifdef NEW
        {{fn f MPI_Barrier}} puts("new"); {{callfn}} {{endfn}}
        #else
        {{fn f MPI_Barrier}} puts("old"); {{callfn}} {{endfn}}
        #endif
        int main(void) { return MPI_Barrier(0); }""", "-w", "a.w", "-o", "out.c")
    assert result.stderr == ""
    assert run_output("-DNEW") == ["new", "real"]
    assert run_output() == ["old", "real"]
    layer = "{{fn f MPI_Send}}{{callfn}}{{endfn}}\n"
    assert "a.w:3: warning: this layer" in wrapgen(f"{layer}#if A\n{layer}#endif").stderr


def test_compiler_messages_point_at_the_templates(wrapgen):
    pathlib.Path('b "2".w').write_text("\n\n{{fn f MPI_Barrier}}\n{{callfn}}\nb5++;\n{{endfn}}")
    wrapgen("""int x = a1;
        #define LIST {{forallfn f}} X({{f}}) \\
        {{endforallfn}}
        #if 0
        {{forallfn f}}
        {{f}}{{endforallfn}}
        #endif
        int y = a8; /* {{forallfn f}}
        {{f}} {{endforallfn}} */
        {{fn f MPI_Barrier}}
            a11++;
            {{callfn}} a12++;
            a13++;
        {{endfn}}
        int z = a15;""", "-w", "a.w", "-w", 'b "2".w', "-o", "out.c")
    messages = compile_output("-fsyntax-only", status=1, env={"LC_ALL": "C"}).stderr
    found = re.findall(r"^(.*):(\d+):\d+: error: '(\w+)' undeclared", messages, re.MULTILINE)
    assert set(found) == {('b "2".w', "5", "b5"),
                          *(("a.w", str(line), f"a{line}") for line in (1, 8, 11, 12, 13, 15))}
