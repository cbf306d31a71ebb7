#!/usr/bin/env bash
# mpecc and mpefc: run an MPI compiler wrapper with Sonde's MPE headers and libraries.
set -euo pipefail

self=$(readlink -f -- "$0")
name=${self##*/}
prefix=${self%/bin/*}

usage() {
    cat <<END
Usage: $name [SWITCH...] [COMPILER ARGUMENT...]
Compiles and links a program that uses MPE. It then writes a Sonde trace by itself.

  -log           Log the program's own states and events (-lmpe; the default)
  -mpilog        Log every MPI and I/O call too (-llmpe -lmpe)
  -mpitrace      Print MPI calls as they happen (-ltmpe)
  -nolog         Make the logging calls do nothing (-lmpe_null)
  -mpe=NAME      The same as -NAME
  -mpicc=CC, -mpifc=FC
                 The MPI compiler wrapper (default: \$MPE_MPICC or mpicc; \$MPE_MPIFC or mpif90)
  -show          Print the command and do not run it
  -echo          Print the command and run it
END
}

fail() {
    echo "$name: $2" >&2
    exit "$1"
}

# Libraries that are neither of the other two, such as Intel's and Cray's, have the MPICH ABI.
abi_of() {
    if [[ $("$@" -show 2>/dev/null </dev/null) == *-lmpi_abi* ]]; then
        echo standard
    elif [[ $("$@" --showme:version 2>&1 </dev/null) == *"Open MPI"* ]]; then
        echo openmpi
    else
        echo mpich
    fi
}

if [[ $name == *fc ]]; then wrapper=${MPE_MPIFC:-mpif90}; else wrapper=${MPE_MPICC:-mpicc}; fi
arguments=()
library=mpe
layers=()
action=run
compiles_only=false
has_input=false

if [[ $# -eq 0 ]]; then
    usage >&2
    exit 2
fi
for argument in "$@"; do
    case ${argument/#-mpe=/-} in
    -log) library=mpe ;;
    -nolog) library=mpe_null ;;
    -mpilog) layers+=(-llmpe) ;;
    -mpitrace) layers=(-ltmpe "${layers[@]}") ;;
    -mpicc=* | -mpifc=* | -mpif77=* | -mpif90=*) wrapper=${argument#*=} ;;
    -show | -echo) action=${argument#-} ;;
    -help | --help) usage && exit ;;
    -mpianim | -mpicheck | -graphics) fail 2 "$argument is a part of MPE that Sonde does not have" ;;
    *)
        [[ $argument != -mpe=* ]] || fail 2 "$argument is unknown; see $name -help"
        case $argument in
        -c | -S | -E | -M | -MM | -fsyntax-only) compiles_only=true ;;
        - | -l* | [!-]*) has_input=true ;;
        esac
        arguments+=("$argument")
        ;;
    esac
done

# A wrapper is one path, which may hold blanks, or else a command with options.
command=("$wrapper")
command -v -- "$wrapper" >/dev/null || read -r -a command <<<"$wrapper"
command -v -- "${command[0]:-}" >/dev/null ||
    fail 1 "cannot find the MPI compiler wrapper '$wrapper'; name one with -mpicc= or -mpifc="

if ! $compiles_only && { $has_input || [[ $action == show ]]; }; then
    abi=$(abi_of "${command[@]}")
    folder=$prefix/lib/sonde/mpe/$abi/lib
    [[ -d $folder ]] || fail 1 "Sonde was built without the MPI of $wrapper (ABI $abi)"
    arguments+=("-L$folder" "-Wl,-rpath,$folder" "-L$prefix/lib" "-Wl,-rpath,$prefix/lib"
        "${layers[@]}" "-l$library")
fi
command+=("-I$prefix/include" "${arguments[@]}")

if [[ $action != run ]]; then
    shown=$(printf '%q ' "${command[@]}")
    shown=${shown//\\,/,}
    echo "${shown% }"
fi
[[ $action == show ]] || exec "${command[@]}"
