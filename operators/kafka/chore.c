#include "operators/kafka/chore.h"

#include <string.h>
#include <time.h>

int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *repeat(void *user)
{
    struct chore *chore = user;
    while (atomic_load(&chore->running)) {
        chore->run(chore->user);
        int64_t due_ms = monotonic_ms() + CHORE_PERIOD_MS;
        struct timespec due = {due_ms / 1000, due_ms % 1000 * 1000000};
        sem_clockwait(&chore->hurried, CLOCK_MONOTONIC, &due);
    }
    return NULL;
}

void chore_start(struct chore *chore, weir_job *job, void (*run)(void *user), void *user)
{
    chore->run = run;
    chore->user = user;
    sem_init(&chore->hurried, 0, 0);
    atomic_store(&chore->running, true);
    int error = pthread_create(&chore->thread, NULL, repeat, chore);
    if (error != 0) {
        atomic_store(&chore->running, false);
        weir_job_fail(job, WEIR_FAILED, "cannot start a thread: %s", strerrordesc_np(error));
    }
}

void chore_hurry(struct chore *chore)
{
    sem_post(&chore->hurried);
}

void chore_stop(struct chore *chore)
{
    if (atomic_exchange(&chore->running, false)) {
        chore_hurry(chore);
        pthread_join(chore->thread, NULL);
        sem_destroy(&chore->hurried);
    }
}
