/* Takes the exports to a stream, or to a file that is replaced whole. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

#include <weir/checkpoint.h>
#include <weir/recorder.h>

#include "operators/formats/registry.h"
#include "operators/formats/trace/export.h"
#include "operators/formats/write/outfile.h"

static bool write_stream(const weir_job *job, export_fn *export, FILE *file)
{
    const weir_plan *plan = weir_job_plan(job);
    if (!plan || !file) {
        return false;
    }
    struct bytes text = {0};
    export(&text, plan);
    bool written =
        !text.failed && fwrite(text.data, 1, text.length, file) == text.length && fflush(file) == 0;
    bytes_free(&text);
    return written;
}

bool weir_write_metrics(const weir_job *job, FILE *file)
{
    return write_stream(job, export_metrics, file);
}

bool weir_write_dot(const weir_job *job, FILE *file)
{
    return write_stream(job, export_dot, file);
}

struct exporter {
    struct outfile file; /* Never opened: each writing takes a copy. */
    export_fn *export;

    weir_duration interval;
    bool began, ticking;
    pthread_t ticker;
    sem_t ended;
};

static void write_file(const struct exporter *exporter)
{
    struct outfile file = exporter->file;
    struct bytes text = {0};
    exporter->export(&text, weir_job_plan(file.job));
    if (text.failed) {
        job_out_of_memory(file.job);
    } else if (outfile_open(&file)) {
        outfile_write(&file, bytes_str(&text));
        outfile_close(&file);
        if (!file.broken) {
            outfile_commit(&file);
        }
    }
    outfile_free(&file);
    bytes_free(&text);
}

static struct exporter *exporter_new(weir_job *job, const char *path, export_fn *export,
                                     const char *call)
{
    struct exporter *exporter =
        export_may_begin(job, path, call) ? weir_job_alloc(job, sizeof *exporter) : NULL;
    if (!exporter || !outfile_init(&exporter->file, job, path)) {
        return NULL;
    }
    exporter->export = export;
    return exporter;
}

bool export_may_begin(weir_job *job, const char *path, const char *call)
{
    if (!path || weir_job_plan(job)) {
        weir_job_fail(job, WEIR_INVALID, "%s needs a path, and a job that has not started", call);
        return false;
    }
    return weir_job_status(job) == WEIR_OK;
}

bool export_is_due(const weir_job *job)
{
    return weir_job_status(job) == WEIR_OK && !weir_checkpoint_stat(job, WEIR_CHECKPOINT_FINISHED);
}

static void write_at_start(weir_job *job, void *user)
{
    if (export_is_due(job)) {
        write_file(user);
    }
}

void weir_record_dot(weir_job *job, const char *path)
{
    struct exporter *exporter = exporter_new(job, path, export_dot, __func__);
    if (exporter) {
        weir_job_on(job, WEIR_JOB_STARTING, write_at_start, exporter);
    }
}

static void *tick(void *user)
{
    struct exporter *exporter = user;
    for (;;) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        weir_time time = weir_after(due.tv_sec * WEIR_SECONDS + due.tv_nsec, exporter->interval);
        due = (struct timespec){time / WEIR_SECONDS, time % WEIR_SECONDS};
        if (sem_clockwait(&exporter->ended, CLOCK_MONOTONIC, &due) == 0) {
            return NULL;
        }
        write_file(exporter);
    }
}

/* A pipe or terminal cannot be replaced, so it gets only the last figures. */
static void start_ticking(weir_job *job, void *user)
{
    struct exporter *exporter = user;
    exporter->began = export_is_due(job);
    if (!exporter->began || exporter->file.is_stream) {
        return;
    }
    write_file(exporter);
    sem_init(&exporter->ended, 0, 0);

    /* Signals are for the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&exporter->ticker, NULL, tick, exporter);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    exporter->ticking = error == 0;
    if (error != 0) {
        weir_job_fail(job, WEIR_FAILED, "cannot start a thread: %s", strerrordesc_np(error));
    }
}

static void stop_ticking(weir_job *job, void *user)
{
    (void)job;
    struct exporter *exporter = user;
    if (exporter->ticking) {
        sem_post(&exporter->ended);
        pthread_join(exporter->ticker, NULL);
        sem_destroy(&exporter->ended);
    }
    if (exporter->began) {
        write_file(exporter);
    }
}

void weir_record_metrics(weir_job *job, const char *path, weir_duration interval)
{
    if (interval.nanoseconds < WEIR_MILLISECONDS) {
        weir_job_fail(job, WEIR_INVALID, "%s: the interval must be a millisecond or more",
                      __func__);
    }
    struct exporter *exporter = exporter_new(job, path, export_metrics, __func__);
    if (exporter && weir_job_on(job, WEIR_JOB_ENDED, stop_ticking, exporter)) {
        exporter->interval = interval;
        weir_job_on(job, WEIR_JOB_STARTING, start_ticking, exporter);
    }
}
