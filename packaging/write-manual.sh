#!/usr/bin/env bash
# Usage: write-manual.sh OUTPUT VERSION [SONDE]
# Writes sonde.1.in with each command's --help in place of @COMMANDS@.
set -euo pipefail
output=$1 version=$2 sonde=${3:-}

help_as_roff() {
    LC_ALL=C ARGP_HELP_FMT=rmargin=2000,no-dup-args-note "$sonde" "$1" --help | sed -E '
        / --(help|usage) +Give /d
        s/\\/\\e/g
        s/-/\\-/g
        s/^[.'\'']/\\\&&/
        t escaped; :escaped
        s/^(Usage|  or): +(.*)/.B \2\n.PP/; t
        s/^ {2,6}((\\-., )?\\-[^ ]+( [A-Z]+ )?) *(.*)/.TP\n.B \1\n\4/; t
        s/^ ([A-Z].*:)$/.PP\n.I \1/; t
        s/^ {20,}//; t
        s/^ +(.*)/.EX\n    \1\n.EE/; t
        s/^$/.PP/' | sed '/^$/d'
}

commands() {
    [ -n "$sonde" ] || { printf '%s\n' 'See \fBsonde \-\-help\fP and \fBsonde\fP \fICOMMAND\fP \fB\-\-help\fP.' && return; }
    for command in $("$sonde" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
        echo ".SS $command"
        help_as_roff "$command"
    done
}

mkdir -p "$(dirname "$output")"
page=$(<"$(dirname "$0")/sonde.1.in")
page=${page//@VERSION@/$version}
{
    printf %s "${page%%@COMMANDS@*}"
    commands
    echo "${page##*@COMMANDS@$'\n'}"
} >"$output"
