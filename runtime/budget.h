/* What the blocks of a job's memory accounts cost it. Any thread may call. */
#ifndef RUNTIME_BUDGET_H
#define RUNTIME_BUDGET_H

#include "runtime/base/memory.h"

/* Whether the job has a memory limit. Without one, nothing is charged or refunded. */
bool budget_applies(const struct memory *memory);

/* Returns false, having failed the job and charged nothing, if that would pass the limit. */
bool budget_charge(const struct memory *memory, size_t bytes);
void budget_refund(const struct memory *memory, size_t bytes);

/* Fails the job because the system had no more. */
void budget_report_shortage(const struct memory *memory);

#endif
