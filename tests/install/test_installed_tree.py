"""`cmake --install` gives a whole tree, which works after it has been moved."""
import os
import pathlib
import re
import shlex

import pytest

from support import installed, tools

ANNOTATED = pathlib.Path(__file__).with_name("annotated.c")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    tools.run("cmake", "--install", tools.BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def commands(prefix):
    listed = re.findall(r"^  ([a-z]+) ", tools.run(prefix / "bin/sonde", "--help").stdout, re.M)
    written = {path.stem for path in (tools.ROOT / "src/cli/commands").iterdir()}
    assert set(listed) == {"run", *written}
    return listed


def options(prefix, command):
    text = tools.run(prefix / "bin/sonde", command, "--help").stdout
    return set(re.findall(r"^ {2,6}(?:-., )?(--[\w-]+)", text, re.M)) - {"--help", "--usage"}


def check_mark(prefix, program):
    tools.run(prefix / "bin/sonde", "run", "-o", "t", program)
    assert [call["name"] for call in tools.dump("t", "--layer", "user")] == ["here"]


def test_main_job(prefix, mpi):
    installed.check_main_job(prefix, mpi)


def test_nothing_leads_back_to_the_build(prefix):
    for path in prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(prefix)
        assert path.stat().st_mode & 0o004
        if path.is_file() and path.read_bytes()[:4] == b"\x7fELF":
            # The standard ABI's MPI library is itself in the build folder.
            dynamic = tools.run("readelf", "-d", path).stdout.replace(f"{tools.BUILD}/conda", "")
            assert str(tools.ROOT) not in dynamic, path


def test_no_library_is_looked_for_in_the_current_folder(prefix):
    for path in prefix.rglob("*"):
        built = tools.BUILD / path.relative_to(prefix)
        if built.is_file() and built.read_bytes()[:4] == b"\x7fELF":
            dynamic = tools.run("readelf", "-d", built, path).stdout
            for folders in re.findall(r"path: \[(.*)\]", dynamic):
                assert all(each.startswith(("/", "$ORIGIN")) for each in folders.split(":")), built


def test_pkg_config(prefix):
    flags = tools.run("pkg-config", "--cflags", "--libs", "sonde",
                      env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}).stdout
    tools.run("gcc", ANNOTATED, "-o", "app", *shlex.split(flags))
    tools.run("./app")
    check_mark(prefix, "./app")


def test_cmake_package(prefix):
    pathlib.Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(app C)
        find_package(sonde 0.1 REQUIRED)
        foreach(library sonde static)
            add_executable(${{library}} "{ANNOTATED}")
            target_link_libraries(${{library}} sonde::${{library}})
        endforeach()""")
    tools.run("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    tools.run("cmake", "--build", "b")
    for program in "b/sonde", "b/static":
        check_mark(prefix, program)


def test_mpecc_and_the_python_module(prefix, linking_the_recorder):
    pathlib.Path("app.c").write_text("""#include <mpe.h>
        int main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); }""")
    tools.run(prefix / "bin/mpecc", "-mpicc=mpicc.mpich", "-mpilog", "app.c", "-o", "app")
    tools.MPICH.run(2, "./app")
    assert len(tools.dump("app.sonde", "--name", "MPI_Barrier")) == 2
    tools.run(prefix / "bin/sonde", "run", "-o", "t", "--layer", "user", "/usr/bin/python3", "-Bc",
              "import sonde; sonde.mark('here')",
              env={"PYTHONPATH": f"{prefix}/share/sonde/python"})
    assert [call["name"] for call in tools.dump("t")] == ["here"]


def test_the_manual_has_every_command_and_option(prefix):
    page = tools.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n",
                     prefix / "share/man/man1/sonde.1")
    assert page.stderr == ""
    source = (prefix / "share/man/man1/sonde.1").read_text().replace("\\-", "-")
    for command in commands(prefix):
        assert f"sonde {command} " in page.stdout
        for option in options(prefix, command):
            assert re.search(rf"^\.TP\n\.B (-., )?{option}\b", source, re.M), option


def complete(prefix, line):
    script = """source "$1/share/bash-completion/completions/sonde"
        COMP_WORDS=(sonde "${@:2}") COMP_CWORD=$(($# - 1))
        _sonde "$1/bin/sonde" "${@: -1}"
        echo "${COMPREPLY[@]}" """
    return tools.run("bash", "-c", script, "-", prefix, *line.split()).stdout.split()


@pytest.mark.parametrize("line, offered", [
    ("rep", ["report"]), ("report --j", ["--json"]), ("run -o t --su", ["--summary"]),
    ("run --output = t --layer mpi", ["mpi", "mpi-io"]), ("run ./app --su", []),
    ("dump --format = j", ["jsonl"]), ("export -f c", ["chrome", "clog2"]), ("report t", []),
    ("bench --op write,r", ["write,read"]), ("view --ht", ["--html"])])
def test_completion(prefix, line, offered):
    assert complete(prefix, line) == offered


def test_completion_has_every_command_and_option(prefix):
    for command in commands(prefix):
        assert complete(prefix, command) == [command]
        assert set(complete(prefix, f"{command} --")) >= options(prefix, command) != set()


def test_completion_offers_only_values_that_the_help_names(prefix):
    script = (prefix / "share/bash-completion/completions/sonde").read_text()
    rows = re.findall(r'^ +([a-z]+):(--[a-z]+).*choices="(.*)"', script, re.M)
    assert len(rows) > 10
    for command, option, values in rows:
        text = tools.run(prefix / "bin/sonde", command, "--help",
                         env={"ARGP_HELP_FMT": "rmargin=2000"}).stdout
        [line] = [line for line in text.splitlines() if f" {option}=" in line]
        assert set(values.split()) <= set(re.findall(r"[\w.]+", line))


def test_doctor_finds_a_missing_part(prefix):
    tools.run("cp", "-a", prefix, "copy")
    os.remove("copy/lib/sonde/libsonde-mpi-mpich.so")
    text = tools.run("copy/bin/sonde", "doctor", "--mpicc", "mpicc.mpich", status=1).stdout
    assert re.search(r"FAILED +MPI back end +lib/sonde/libsonde-mpi-mpich.so is missing", text)
    assert re.search(r"FAILED +MPI job +its MPI calls were not recorded", text)
