/* White-box tests of the runtime's data structures, each against a plain model. */
#ifndef INTERNALS_SUPPORT_H
#define INTERNALS_SUPPORT_H

#include <check.h>

#include "runtime/base/memory.h"

#undef APPEND /* The model has its own. */
#include "tests/model/dice.h"

/* Each test gets a fresh job and account. A loop test's index is its seed. */
extern weir_job *job;
extern struct memory memory;

enum { SEEDS = 20 };

void add_channel_tests(TCase *tests);
void add_collision_tests(TCase *tests);
void add_key_tests(TCase *tests);
void add_order_tests(TCase *tests);
void add_table_tests(TCase *tests);
void add_vector_tests(TCase *tests);

#endif
