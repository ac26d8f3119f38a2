/* A profile with fixed numbers, of a group of two events. */
#pragma once

#include "data/cpus/cpus.h"
#include "data/profile/profile.h"
#include "model/snapshot.h"

#define HOSTILE_NAME "</script><img src=x onerror=alert(1)>;\"=\033"

struct snapshot *sample_profile(void);
