/*
 * The kernel types that the BPF programs read, with only the fields that they read. CO-RE finds
 * each field in the running kernel by name, so order and offsets here mean nothing.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#define TASK_RUNNING 0
#define TASK_UNINTERRUPTIBLE 0x2
#define __TASK_STOPPED 0x4
#define __TASK_TRACED 0x8
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000
#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_MEMALLOC 0x800
#define PF_USER_WORKER 0x4000 /* an unused bit before Linux 6.4 */
#define PF_KTHREAD 0x00200000
#define LCB_F_SPIN 1
#define NET_RX_SOFTIRQ 3
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFREG 0100000
#define S_IFBLK 0060000
#define S_IFIFO 0010000
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define TCP_ESTABLISHED 1
#define FUTEX_WAIT 0
#define FUTEX_LOCK_PI 6
#define FUTEX_LOCK_PI2 13
#define FUTEX_PRIVATE_FLAG 128
#define FUTEX_CLOCK_REALTIME 256
#define FUTEX_WAITERS 0x80000000
#define PID_MAX_LIMIT 0x400000
#define HYPERV_STIMER0_VECTOR 0xed
#define IRQ_NONE 0
#define VM_EXEC 4
#define VM_MAYSHARE 0x80
#define VM_HUGETLB 0x400000
#define WORK_STRUCT_PENDING 1

enum maple_type {
	maple_leaf_64 = 1,
	maple_arange_64 = 3,
};

enum cpuhp_state {
	CPUHP_AP_ACTIVE,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct timerqueue_node {
	__s64 expires;
};

struct hrtimer {
	struct timerqueue_node node;
	__u8 is_soft;
};

struct irqaction {
	void *dev_id;
	const char *name;
};

typedef struct {
	__s64 counter;
} atomic_long_t;

typedef struct {
	int counter;
} atomic_t;

struct qspinlock {
	atomic_t val;
};

struct raw_spinlock {
	struct qspinlock raw_lock;
};

struct work_struct {
	atomic_long_t data;
	void (*func)(struct work_struct *work);
};

struct workqueue_struct {
	char name[24];
};

struct pool_workqueue {
	struct workqueue_struct *wq;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_root *root;
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cfs_bandwidth {
	__s64 period;
	struct hrtimer period_timer;
};

struct task_group {
	struct cgroup_subsys_state css;
	struct cfs_rq **cfs_rq;
	struct cfs_bandwidth cfs_bandwidth;
};

struct rq {
	__u64 clock;
	__u64 clock_pelt;
	unsigned long lost_idle_time;
	__u64 prev_steal_time_rq;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	int runtime_enabled;
	int throttle_count;
	__u64 throttled_clock_pelt;
	__u64 throttled_clock_pelt_time;
	__u64 throttled_clock_self;
	__u64 throttled_clock_self_time;
};

struct sched_entity {
	unsigned char sched_delayed;
	__u64 sum_exec_runtime;
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long long last_arrival;
};

struct thread_info {
	__u32 cpu;
};

struct pt_regs___x86 {
	unsigned long bp, bx, r10, dx, si, di, orig_ax, ip, sp, cs;
};

struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 sp, pc, pstate, orig_x0;
	__s32 syscallno;
};

struct task_struct___x86 {
	struct thread_struct___x86 {
		unsigned long fsbase;
	} thread;
};

struct task_struct___arm64 {
	struct thread_struct___arm64 {
		struct {
			unsigned long tp_value;
		} uw;
	} thread;
};

/* Newer kernels have gathered a task's futex state in a struct. */
struct task_struct___futex {
	struct futex_sched_data {
		struct robust_list_head *robust_list;
	} futex;
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
};

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
};

struct maple_tree {
	void *ma_root;
};

typedef struct {
	void *vdso;
} mm_context_t;

struct mm_struct {
	struct maple_tree mm_mt;
	unsigned long exec_vm;
	unsigned long start_code;
	unsigned long start_data;
	unsigned long start_brk;
	unsigned long start_stack;
	unsigned long arg_start;
	unsigned long arg_end;
	mm_context_t context;
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct super_block {
	__u32 s_dev;
};

struct inode {
	struct super_block *i_sb;
	unsigned short i_mode;
	unsigned long i_ino;
	__s64 i_size;
	struct timespec64 i_mtime;
	__u32 i_generation;
};

struct inode___6_7 {
	struct timespec64 __i_mtime;
};

struct inode___6_11 {
	__s64 i_mtime_sec;
	__u32 i_mtime_nsec;
};

struct file {
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct proto_ops {
	int family;
};

struct sock_common {
	unsigned char skc_state;
};

struct sock {
	struct sock_common __sk_common;
	unsigned int sk_max_ack_backlog;
};

struct socket {
	short type;
	struct sock *sk;
	struct proto_ops *ops; /* not const, or BPF_CORE_READ would write to a const variable */
};

struct ipv6_pinfo {
	int mcast_oif;
};

struct inet_sock {
	struct ipv6_pinfo *pinet6;
	int mc_index;
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

struct list_head {
	struct list_head *next;
};

typedef struct {
	__u32 val;
} kuid_t;

struct cred {
	kuid_t euid;
};

struct signal_struct {
	atomic_t live;
	__u64 sum_sched_runtime;
};

struct task_struct {
	struct thread_info thread_info;
	struct list_head thread_node;
	struct sched_entity se;
	struct sched_info sched_info;
	struct raw_spinlock pi_lock;
	int on_cpu;
	int on_rq;
	unsigned int __state;
	unsigned int flags;
	int pid;
	int tgid;
	char comm[16];
	__u64 start_time;
	__u64 self_exec_id;
	unsigned long nvcsw;
	unsigned long nivcsw;
	int exit_state;
	unsigned int in_execve : 1;
	unsigned int in_iowait : 1;
	unsigned int in_memstall : 1;
	unsigned int frozen : 1;
	void *stack;
	struct robust_list_head *robust_list;
	struct files_struct *files;
	struct task_struct *group_leader;
	struct task_struct *real_parent;
	struct mm_struct *mm;
	struct pid *thread_pid;
	struct css_set *cgroups;
	const struct cred *real_cred;
	struct signal_struct *signal;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
