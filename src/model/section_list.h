/* The kinds of data that a snapshot can hold. Generic code knows them only from this list. */
#pragma once

/*
 * X(NAME, name) declares SECTION_NAME and the snapshot's member `struct name *name`, which
 * src/data/name/ implements. Operations run in this order, so a section may use those before it.
 */
#define SECTION_LIST(X)                                                                            \
	X(CPUS, cpus)                                                                              \
	X(WORK, work)                                                                              \
	X(TASKS, tasks)                                                                            \
	X(SLEEPS, sleeps)                                                                          \
	X(BLAME, blame)                                                                            \
	X(PROFILE, profile)                                                                        \
	X(EVENTS, events)

enum section {
#define X(NAME, name) SECTION_##NAME,
	SECTION_LIST(X)
#undef X
	SECTIONS,
};

/* A set of sections is a bit mask, like SECTION(BLAME) | SECTION(PROFILE). */
#define SECTION_BIT(section) (1U << (section))
#define SECTION(NAME) SECTION_BIT(SECTION_##NAME)
#define ALL_SECTIONS (SECTION_BIT(SECTIONS) - 1)
