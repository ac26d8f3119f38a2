/* Defines the globals that belong to no one module. */
#include "core/maps.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";
const volatile struct kw_config config = {};
__u32 generations_in_use[KW_FLIPPED_TABLES];
