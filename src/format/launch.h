/* launch.h - what `sonde run` and the recorder agree on about launchers and file names. */
#pragma once
#include <stdint.h>

/* Where live blocks go when the trace's file system cannot hold them safely, and their files'
 * names there: the prefix, the trace file's name and the suffix. */
#define LOCAL_DIRECTORY "/dev/shm"
#define LOCAL_PREFIX "sonde-"
#define LOCAL_SUFFIX ".live"

/* A process that could not begin its file leaves an empty one: "FAMILY.HOST.PID" and this. */
#define UNTRACED_SUFFIX ".untraced"

/* NULL-terminated, in order of trust. */
extern const char *const launcher_rank_variables[];
extern const char *const launcher_size_variables[];

/* Writes "KEY.HOST.", with which the names of a run's files from this host begin. A name goes on
 * with "PID.N", where N counts the files of that pid from 0. Readers ignore the names. */
enum { FILE_PREFIX_MAX = 140 };
void trace_file_prefix(char prefix[FILE_PREFIX_MAX], const char *key);

/* With the pid, this tells a process from all others of a boot: its start time, from the text of
 * /proc/PID/stat. -1 if the text does not say, or the process is dead. */
int64_t process_birth(const char *stat);
