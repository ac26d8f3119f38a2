/* Workloads with known answers, for the tests and the benchmark. Each is a command of `load`. */
#pragma once

#include <err.h>
#include <stdint.h>

/* Ends the program if a call fails, and otherwise gives its result. */
#define must(call) must_succeed((long)(call), #call)

long must_succeed(long result, const char *call);
uint64_t now_ns(void);

/* A command's argument as a number. */
long argument(char **arguments, int index);

uint64_t cpu_time_ns(void);

/* Reads the first line of a file in /proc/PID. */
char *read_proc(int pid, const char *name, char *line, int size);

/* Has SIGALRM sent after `ms` on the wall clock. */
void alarm_after(long ms);

/* Runs until this thread has used `ms` more of CPU time. */
void burn(long ms);

void load_udp(char **arguments);
void load_udp_filtered(char **arguments);
void load_ptys(char **arguments);
void load_queuers(char **arguments);
void load_pty_flood(char **arguments);
void load_serial_loop(char **arguments);
void load_spin(char **arguments);
void load_clocked_spin(char **arguments);
void load_spinners(char **arguments);
void load_pollers(char **arguments);
void load_forks(char **arguments);
void load_paced_forks(char **arguments);
void load_lives(char **arguments);
void load_thread_exec(char **arguments);
void load_sleepers(char **arguments);
void load_sleeps(char **arguments);
void load_dozers(char **arguments);
void load_wakeups(char **arguments);
void load_early_wakeups(char **arguments);
void load_joiners(char **arguments);
void load_named(char **arguments);
void load_titles(char **arguments);
void load_late_title(char **arguments);
void load_become(char **arguments);
void load_ping_pong(char **arguments);
void load_yielders(char **arguments);
void load_shares(char **arguments);
void load_two_parts(char **arguments);
void load_fault_paths(char **arguments);
void load_fault_rounds(char **arguments);
void load_recurse(char **arguments);
void load_clock(char **arguments);
void load_jit(char **arguments);
void load_vm(char **arguments);
void load_library(char **arguments);
void load_bursts(char **arguments);
void load_gaps(char **arguments);
void load_runs(char **arguments);
