/* The names of splits. A connection is named while the job runs, so they are under a lock. */
#include <stdio.h>

#include "operators/source/source.h"
#include "runtime/job.h"

static void keep_name(struct source *source, struct memory *memory, size_t split, const char *name)
{
    char **names =
        memory_try_grow(memory, source->names, sizeof *names, &source->name_capacity, split + 1);
    if (!names) {
        return;
    }
    source->names = names;
    memory_put(memory, names[split], names[split] ? strlen(names[split]) + 1 : 0);

    /* The end of a long path says more than its start. */
    size_t length = strlen(name);
    size_t kept = min_size(length, WEIR_NAME_SIZE - 1);
    names[split] = memory_try(memory, kept + 1);
    if (names[split]) {
        memcpy(names[split], name + length - kept, kept + 1);
    }
}

void weir_set_split_name(weir_stream *stream, size_t split, const char *name)
{
    weir_job *job = weir_stream_job(stream);
    struct source *source = source_behind(stream);
    if (!source || !name || split >= WEIR_MAX_SPLITS) {
        weir_job_fail(job, WEIR_INVALID, "%s: needs a source, one of its splits and a name",
                      __func__);
        return;
    }
    pthread_mutex_lock(&job->names_lock);
    keep_name(source, &job->names, split, name);
    pthread_mutex_unlock(&job->names_lock);
}

void weir_split_name(const weir_stream *stream, size_t split, char name[WEIR_NAME_SIZE])
{
    const struct source *source = source_behind(stream);
    name[0] = '\0';
    if (!source) {
        return;
    }
    const struct node *node = &source->node;
    const char *whose = node->name ? node->name : node->class->name;
    pthread_mutex_lock(&node->job->names_lock);
    if (split < source->name_capacity && source->names[split]) {
        (void)snprintf(name, WEIR_NAME_SIZE, "%s", source->names[split]);
    } else if (split == 0 && node->split_count == 1) {
        (void)snprintf(name, WEIR_NAME_SIZE, "%s", whose);
    } else {
        (void)snprintf(name, WEIR_NAME_SIZE, "%.200s, split %zu", whose, split);
    }
    pthread_mutex_unlock(&node->job->names_lock);
}
