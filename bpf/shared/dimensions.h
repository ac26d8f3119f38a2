/* The keys by which data can be grouped and filtered. src/model/dimension.c describes each. */
#pragma once

enum dimension {
	DIM_NAME,
	DIM_CPU,
	DIM_CLASS,
	DIM_QUEUE,
	DIM_QUEUER,
	DIM_THREAD,
	DIM_PROCESS,
	DIM_COMM,
	DIM_CGROUP,
	DIM_CONTAINER,
	DIM_POD,
	DIM_UNIT,
	DIM_USER,
	DIM_HOST,
	DIM_CONTEXT,
	DIM_DSO,
	DIM_SYMBOL,
	DIM_SRCLINE,
	DIM_STATE,
	DIM_CMDLINE,
	DIM_ANCESTORS,
	DIMENSIONS,
};

/* A set of dimensions is a bit mask, like BY(THREAD) | BY(CPU). */
#define DIMENSION_BIT(dimension) (1U << (dimension))
#define BY(name) DIMENSION_BIT(DIM_##name)
