/* There is no run queue and no lock. A task's state is one atomic word, and a worker finds work by
 * looking at those words: a job has few tasks, and a turn is long beside the look.
 *
 * Nobody sleeps through work. A waker makes the task ready and then looks for a parked worker; a
 * worker announces that it is parking and then looks for a ready task. All four steps are
 * sequentially consistent, so at least one of the two sees the other. */
#include "runtime/exec/scheduler.h"

#include <errno.h>

#include "runtime/exec/system.h"
#include "runtime/job.h"

enum {
    WOKEN = 1, /* Alone, this means ready. */
    RUNNING = 2,
    FINISHED = 4,
};

/* Waking a parked thread costs both sides more than this many looks. */
enum { SPINS = 1000 };

static bool is_ready(const struct task *task)
{
    return atomic_load(&task->state) == WOKEN;
}

static bool claim(struct task *task)
{
    unsigned ready = WOKEN;
    return is_ready(task) && atomic_compare_exchange_strong(&task->state, &ready, RUNNING);
}

/* Takes one thread off the count of those parked. Whoever does so owes the bell one ring. */
static bool unpark_one(struct lane *lane)
{
    size_t parked = atomic_load(&lane->parked);
    while (parked > 0 && !atomic_compare_exchange_weak(&lane->parked, &parked, parked - 1)) {
    }
    return parked > 0;
}

static bool ring(struct lane *lane)
{
    return unpark_one(lane) && sem_post(&lane->bell) == 0;
}

/* Workers are woken one at a time, each by the last if work is left, because one is often enough
 * for a burst of short turns. A call that finds another under way is answered by that one. */
static void call_worker(struct lane *lane)
{
    while (atomic_load(&lane->parked) > 0 && !atomic_exchange(&lane->calling, true) &&
           !ring(lane)) {
        atomic_store(&lane->calling, false);
    }
}

void task_wake(struct task *task)
{
    if (atomic_fetch_or(&task->state, WOKEN) == 0) {
        call_worker(task->lane);
    }
}

static void finish(struct task *task)
{
    atomic_store(&task->state, FINISHED);
    if (atomic_fetch_sub(&task->lane->unfinished, 1) == 1) {
        while (ring(task->lane)) {
        }
    }
    if (atomic_fetch_sub(&task->job->scheduler.unfinished, 1) == 1) {
        job_wake_all(task->job);
    }
}

/* The caller has claimed the task. */
static void give_turn(struct task *task)
{
    switch (task_take_turn(task)) {
    case TURN_AGAIN:
        atomic_exchange(&task->state, WOKEN);
        break;
    case TURN_WAIT:
        atomic_fetch_and(&task->state, WOKEN);
        break;
    case TURN_DONE:
        finish(task);
        break;
    }
}

/* ---- Workers ---- */

/* A worker prefers the tasks that are its own, whose state is in its cache. */
enum preference { OWN, ANOTHERS, BACKGROUND, PREFERENCE_COUNT };

static enum preference preference(const struct worker *worker, const struct task *task)
{
    if (task->background) {
        return BACKGROUND;
    }
    return task->index % worker->lane->thread_count == worker->number ? OWN : ANOTHERS;
}

static bool has_news(struct lane *lane)
{
    for (size_t i = 0; i < lane->task_count; i++) {
        if (is_ready(lane->tasks[i])) {
            return true;
        }
    }
    return atomic_load(&lane->unfinished) == 0;
}

static struct task *claim_next(struct worker *worker)
{
    struct lane *lane = worker->lane;
    for (enum preference wanted = OWN; wanted < PREFERENCE_COUNT; wanted++) {
        for (size_t step = 1; step <= lane->task_count; step++) {
            size_t at = (worker->cursor + step) % lane->task_count;
            if (preference(worker, lane->tasks[at]) == wanted && claim(lane->tasks[at])) {
                worker->cursor = at;
                return lane->tasks[at];
            }
        }
    }
    return NULL;
}

static void park(struct lane *lane)
{
    for (unsigned spin = 0; lane->spins && spin < SPINS; spin++) {
        if (has_news(lane)) {
            return;
        }
        ck_pr_stall();
    }
    atomic_fetch_add(&lane->parked, 1);
    if (has_news(lane) && unpark_one(lane)) {
        return;
    }
    while (sem_wait(&lane->bell) != 0 && errno == EINTR) {
    }
    atomic_store(&lane->calling, false);
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    struct lane *lane = worker->lane;
    while (atomic_load(&lane->unfinished) > 0) {
        struct task *task = claim_next(worker);
        if (!task) {
            park(lane);
            continue;
        }
        if (atomic_load(&lane->parked) > 0 && has_news(lane)) {
            call_worker(lane);
        }
        give_turn(task);
    }
    return NULL;
}

/* ---- Setting up ---- */

static struct lane *new_lane(weir_job *job, size_t room, size_t threads)
{
    struct lane *lane = weir_job_alloc(job, sizeof *lane);
    struct task **tasks = weir_job_alloc(job, room * sizeof(struct task *));
    if (!lane || !tasks) {
        return NULL;
    }
    lane->tasks = tasks;
    lane->thread_count = threads;
    sem_init(&lane->bell, 0, 0);
    lane->next = job->scheduler.lanes;
    job->scheduler.lanes = lane;
    return lane;
}

bool scheduler_prepare(weir_job *job)
{
    size_t task_count = 0;
    for (struct task *task = job->first_task; task; task = task->next) {
        task_count++;
    }
    struct lane *pool = new_lane(job, task_count, job->workers);
    if (!pool) {
        return false;
    }
    pool->spins = job->workers <= job->cores;
    for (struct task *task = job->first_task; task; task = task->next) {
        struct lane *lane = task->head->node->blocking && !job->driven ? new_lane(job, 1, 1) : pool;
        if (!lane) {
            return false;
        }
        task->lane = lane;
        lane->tasks[lane->task_count++] = task;
        lane->unfinished++;
        task->state = WOKEN;
    }
    job->scheduler.unfinished = task_count;
    for (struct task *task = job->first_task; task; task = task->next) {
        job_add_waker(job, &task->waker);
    }
    return true;
}

static bool start_worker(weir_job *job, struct lane *lane, size_t number)
{
    struct worker *worker = weir_job_alloc(job, sizeof *worker);
    if (!worker) {
        return false;
    }
    *worker = (struct worker){job->scheduler.workers, lane, number, lane->task_count - 1, 0};
    if (!thread_start(job, &worker->thread, serve, worker)) {
        return false;
    }
    job->scheduler.workers = worker;
    return true;
}

void scheduler_start(weir_job *job)
{
    for (struct lane *lane = job->scheduler.lanes; lane; lane = lane->next) {
        for (size_t number = 0; number < lane->thread_count && lane->task_count > 0; number++) {
            if (!start_worker(job, lane, number)) {
                /* The job has failed, so each task's next turn is its last. */
                serve(&(struct worker){.lane = lane, .number = number});
                break;
            }
        }
    }
}

void scheduler_join(weir_job *job)
{
    for (struct worker *worker = job->scheduler.workers; worker; worker = worker->next) {
        pthread_join(worker->thread, NULL);
    }
    job->scheduler.workers = NULL;
}

void scheduler_release(struct scheduler *scheduler)
{
    for (struct lane *lane = scheduler->lanes; lane; lane = lane->next) {
        sem_destroy(&lane->bell);
    }
}

bool scheduler_step(weir_job *job, uint64_t choice)
{
    size_t ready = 0;
    for (struct task *task = job->first_task; task; task = task->next) {
        ready += is_ready(task);
    }
    if (ready == 0) {
        return false;
    }
    choice %= ready;
    for (struct task *task = job->first_task; task; task = task->next) {
        if (is_ready(task) && choice-- == 0 && claim(task)) {
            give_turn(task);
            break;
        }
    }
    return true;
}
