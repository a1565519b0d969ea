/* Lets the containment suite show that its tests fail without the jail. */
#pragma once
#include <stdbool.h>
#include <stdlib.h>

/* Always false unless askq was built with the CMake option ASKQ_TESTS. */
static inline bool jail_is_off(void)
{
#ifdef ASKQ_TEST_HOOKS
    return getenv("ASKQ_TEST_JAIL_OFF") != NULL;
#else
    return false;
#endif
}
