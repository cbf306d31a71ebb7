"""Runs one benchmark of this folder, by default that of the tracer's overhead."""
import os
import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent


def main() -> None:
    names = sorted(script.parent.name for script in HERE.glob("*/run.py"))
    arguments = sys.argv[1:]
    name = arguments.pop(0) if arguments and not arguments[0].startswith("-") else "overhead"
    if name not in names:
        sys.exit(f"no benchmark is called '{name}'; there are {', '.join(names)}")
    os.execv(sys.executable, [sys.executable, str(HERE / name / "run.py"), *arguments])


if __name__ == "__main__":
    main()
