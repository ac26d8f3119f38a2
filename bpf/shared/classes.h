/* The classes of things that can own a CPU, shared by the BPF programs and the model. */
#pragma once

/* The classes of work, with their names in -k and in every output. */
#define WORK_CLASSES(X)                                                                            \
	X(CLASS_IRQ, "irq")                                                                        \
	X(CLASS_SOFTIRQ, "softirq")                                                                \
	X(CLASS_WORKQUEUE, "workqueue")

enum row_class {
	CLASS_NONE, /* a row of several classes, a sample of an idle CPU, or a gap among events */
#define X(class, name) class,
	WORK_CLASSES(X)
#undef X
	CLASS_TASK,

	/* Only in blame. */
	CLASS_THROTTLED,
	CLASS_IDLE,
	CLASS_UNKNOWN,
};

#define CLASS_BIT(class) (1U << (class))
#define CLASSES_WORK (CLASS_BIT(CLASS_TASK) - CLASS_BIT(CLASS_NONE + 1))
#define CLASSES_ALL (CLASSES_WORK | CLASS_BIT(CLASS_TASK))

/* What a task is doing. */
enum task_state {
	STATE_RUNNING,
	STATE_WAITING, /* for a CPU */
	STATE_ASLEEP,
	STATES,
};

/* A set of states is a bit mask, like STATE(WAITING) | STATE(ASLEEP). */
#define STATE_BIT(state) (1U << (state))
#define STATE(name) STATE_BIT(STATE_##name)
#define STATES_OFF_CPU (STATE(WAITING) | STATE(ASLEEP))
#define STATES_ALL (STATE_BIT(STATES) - 1)
