/*
 * Profiles with time off the CPU.
 *
 * A source and a recording keep that time as an EVENT_OFF_CPU after the sampled events, in stacks
 * whose state is waiting or asleep. A report has one of three forms: the sampled events alone, the
 * sleeps alone, or an EVENT_WALL in which CPU time and time off the CPU are added up.
 *
 * Without call chains, a sleep in Python or Java is under the line of that language where it began.
 * The kernel's function would be the same for every lock in the program.
 */
#pragma once

#include "data/profile/profile.h"
#include "model/query.h"

/* A mask of the states that its events can count. */
unsigned int profile_states(const struct profile *profile);

/* The index of the event that has the time in a state, or the number of events if none has. */
size_t profile_time_event(const struct profile *profile, enum task_state state);

/* What the profile lacks for a report of these states, as a mask of enum missing_data. */
unsigned int profile_missing_states(const struct profile *profile, unsigned int states);

/* Gives the profile the form that `sampling` asks for. It must lack nothing for that. */
void profile_choose_states(struct profile **profile, const struct sampling *sampling);

/* Whether the frame stands between a sleeper's frames, towards the root, and its waker's. */
bool frame_is_woken_by(const struct frame *frame);

/* Leaves only the sleeper's frames. */
void stack_drop_waker(const struct profile *profile, struct stack *stack);
