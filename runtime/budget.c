/* The memory limit, and who is to blame for reaching it. */
#include "runtime/budget.h"

#include "runtime/job.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

void weir_job_set_memory_limit(weir_job *job, size_t bytes)
{
    if (job_check_setting(job, __func__, bytes, SIZE_MAX)) {
        job->memory_limit = bytes;
    }
}

/* The allocation that passes the limit may be a small one of an innocent operator. */
static const struct node *greediest(const weir_job *job)
{
    const struct node *most = NULL;
    size_t most_bytes = 0;
    for (const struct node *node = job->first_node; node; node = node->next) {
        size_t bytes = atomic_load(&node->charged);
        if (bytes > most_bytes) {
            most = node;
            most_bytes = bytes;
        }
    }
    return most;
}

static void report_excess(weir_job *job)
{
    size_t unit = job->memory_limit % MIB == 0 || job->memory_limit > 100 * MIB ? MIB : KIB;
    const char *unit_name = unit == MIB ? "MiB" : "KiB";
    const struct node *node = greediest(job);
    size_t needed = node ? atomic_load(&node->charged) : 0;
    if (!node || needed <= atomic_load(&job->memory_charged) / 8) {
        weir_job_fail(job, WEIR_NO_MEMORY,
                      "the job as a whole needs more than its memory limit of %zu %s (raise the "
                      "limit, or lower the parallelism)",
                      job->memory_limit / unit, unit_name);
        return;
    }
    weir_job_fail(job, WEIR_NO_MEMORY,
                  "%s: it needs at least %zu %s, which takes the job past its memory limit of %zu "
                  "%s (raise the limit, or keep less state)",
                  node->label, (needed + unit - 1) / unit, unit_name, job->memory_limit / unit,
                  unit_name);
}

bool budget_applies(const struct memory *memory)
{
    return memory->job && memory->job->memory_limit > 0;
}

bool budget_charge(const struct memory *memory, size_t bytes)
{
    weir_job *job = memory->job;
    if (memory->owner) {
        atomic_fetch_add(&memory->owner->charged, bytes);
    }
    if (atomic_fetch_add(&job->memory_charged, bytes) + bytes <= job->memory_limit) {
        return true;
    }
    report_excess(job);
    budget_refund(memory, bytes);
    return false;
}

void budget_refund(const struct memory *memory, size_t bytes)
{
    if (memory->owner) {
        atomic_fetch_sub(&memory->owner->charged, bytes);
    }
    atomic_fetch_sub(&memory->job->memory_charged, bytes);
}

void budget_report_shortage(const struct memory *memory)
{
    if (memory->owner) {
        weir_job_fail(memory->job, WEIR_NO_MEMORY, "%s: out of memory", memory->owner->label);
    } else {
        weir_job_fail(memory->job, WEIR_NO_MEMORY, "out of memory");
    }
}
