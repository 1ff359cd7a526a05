/* A thread for work that may block on a broker, which a task must not. */
#ifndef WEIR_KAFKA_CHORE_H
#define WEIR_KAFKA_CHORE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include <weir/job.h>

#define CHORE_PERIOD_MS 100

struct chore {
    void (*run)(void *user);
    void *user;
    pthread_t thread;
    sem_t hurried;
    atomic_bool running;
};

/* Calls `run` once a period until it is stopped. Fails the job if there is no thread for it. */
void chore_start(struct chore *chore, weir_job *job, void (*run)(void *user), void *user);

/* Cuts the present wait short. */
void chore_hurry(struct chore *chore);

/* Waits for any call to return. It does nothing to a chore that is zeroed or already stopped. */
void chore_stop(struct chore *chore);

int64_t monotonic_ms(void);

#endif
