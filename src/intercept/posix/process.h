/* process.h - what the recorder must know of a process's end, its children and its descriptors. */
#pragma once
#include <stdint.h>

void process_exiting(int status);
void process_before_exec(void);
void process_exec_failed(void);

void process_before_clone(int flags);
void process_after_clone(int flags);

/* The halves of vfork.S. Signals are blocked in between, so that no handler of the parent is taken
 * for the child. The first returns the signal mask. The second runs in both processes, with the
 * system call's result. */
uint64_t process_before_vfork(void);
int process_after_vfork(long result, uint64_t mask);
