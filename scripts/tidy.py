"""Runs clang-tidy once on each C file named on standard input.

A file that is built per MPI ABI is checked for the first alone. A file that CMake does not build,
such as a program that a test compiles, is checked with the include folders of the whole build.
"""
import concurrent.futures
import glob
import json
import os
import shlex
import subprocess
import sys


def preprocessor_flags(command: str) -> list[str]:
    words = shlex.split(command)
    return [word for before, word in zip([""] + words, words)
            if word.startswith(("-I", "-D", "-std", "-isystem")) or before == "-isystem"]


def include_folders(commands: list[list[str]]) -> list[str]:
    found = [word if word.startswith("-I") else "-isystem" + word
             for flags in commands for word in flags if word.startswith(("-I", "/"))]
    return list(dict.fromkeys(found))


def main() -> int:
    with open(os.path.join(sys.argv[1], "compile_commands.json")) as database:
        built = {entry["file"]: preprocessor_flags(entry["command"])
                 for entry in reversed(json.load(database))}
    others = ["-D_GNU_SOURCE", *include_folders(list(built.values())),
              "-isystem/usr/include/hdf5/openmpi",
              *("-isystem" + folder for folder in glob.glob("/usr/lib/*/netcdf/mpi/include"))]

    def check(path: str) -> bool:
        flags = built.get(os.path.abspath(path), others)
        result = subprocess.run(["clang-tidy", "--quiet", path, "--", *flags],
                                capture_output=True, text=True)
        print(result.stdout, end="")
        return result.returncode == 0

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(check, sys.stdin.read().splitlines()))) else 1


if __name__ == "__main__":
    sys.exit(main())
