#include "operators/formats/registry.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include <weir/stream.h>

#include "operators/formats/text/str.h"

struct registry {
    struct endpoint *first;
    struct endpoint *last;
    struct claim *inputs;
    struct claim *outputs;
    bool started;
};

static void on_starting(weir_job *job, void *user)
{
    struct registry *registry = user;
    registry->started = true;
    for (enum endpoint_role role = ENDPOINT_SOURCE; role <= ENDPOINT_SINK; role++) {
        for (struct endpoint *each = registry->first; each; each = each->next) {
            if (each->role == role && weir_job_status(job) == WEIR_OK) {
                each->start(each);
            }
        }
    }
}

/* Results of part of some files can be had again, so they never displace earlier ones. */
static void on_ended(weir_job *job, void *user)
{
    struct registry *registry = user;
    bool complete = true;
    for (struct endpoint *each = registry->first; each; each = each->next) {
        complete &= atomic_load(&each->files_left) == 0;
    }
    for (struct endpoint *each = registry->first; each; each = each->next) {
        if (each->role == ENDPOINT_SINK && weir_job_status(job) == WEIR_OK) {
            each->commit(each, complete);
        }
    }
}

static void on_freed(weir_job *job, void *user)
{
    (void)job;
    for (struct endpoint *each = ((struct registry *)user)->first; each; each = each->next) {
        each->free(each);
    }
}

static struct registry *registry_of(weir_job *job)
{
    struct registry *registry = weir_job_find(job, on_freed);
    if (registry) {
        return registry;
    }
    registry = weir_job_alloc(job, sizeof *registry);
    bool hooked = registry && weir_job_on(job, WEIR_JOB_FREED, on_freed, registry) &&
                  weir_job_on(job, WEIR_JOB_STARTING, on_starting, registry) &&
                  weir_job_on(job, WEIR_JOB_ENDED, on_ended, registry);
    return hooked ? registry : NULL;
}

void job_out_of_memory(weir_job *job)
{
    weir_job_fail(job, WEIR_NO_MEMORY, "out of memory");
}

static bool copy_type(struct endpoint *endpoint, const weir_type *type)
{
    weir_field *fields = weir_job_alloc(endpoint->job, (type->field_count + 1) * sizeof *fields);
    endpoint->untyped = weir_job_alloc(endpoint->job, type->field_count + 1);
    endpoint->type = (weir_type){.size = type->size, .fields = fields};
    endpoint->row_offset = endpoint->place_offset = SIZE_MAX;
    bool reads = endpoint->role == ENDPOINT_SOURCE;
    for (size_t i = 0; fields && i < type->field_count; i++) {
        const weir_field *field = &type->fields[i];
        if (strcmp(field->name, WEIR_ROW_TEXT) == 0) {
            endpoint->row_offset = field->offset;
        } else if (reads && strcmp(field->name, WEIR_PLACE_LINE) == 0) {
            endpoint->place_offset = field->offset;
        } else if (strcmp(field->name, WEIR_ROW_LAYOUT) != 0 &&
                   !(reads && strcmp(field->name, WEIR_PLACE_INPUT) == 0)) {
            fields[endpoint->type.field_count] = *field;
            fields[endpoint->type.field_count++].name = weir_job_strdup(endpoint->job, field->name);
        }
    }
    return weir_job_status(endpoint->job) == WEIR_OK;
}

void *endpoint_new(const struct endpoint *model, size_t size, const weir_type *type)
{
    if (weir_job_status(model->job) != WEIR_OK) {
        return NULL;
    }
    if (!type) {
        weir_job_fail(model->job, WEIR_INVALID, "a source needs a type");
        return NULL;
    }
    struct registry *registry = registry_of(model->job);
    struct endpoint *endpoint = registry ? weir_job_alloc(model->job, size) : NULL;
    if (!endpoint) {
        return NULL;
    }
    *endpoint = *model;
    if (!copy_type(endpoint, type)) {
        return NULL;
    }
    *(registry->last ? &registry->last->next : &registry->first) = endpoint;
    registry->last = endpoint;
    return endpoint;
}

struct endpoint *endpoint_find(const weir_stream *stream, unsigned roles)
{
    struct registry *registry = stream ? weir_job_find(weir_stream_job(stream), on_freed) : NULL;
    for (struct endpoint *each = registry ? registry->first : NULL; each; each = each->next) {
        if (each->stream == stream && (each->role & roles)) {
            return each;
        }
    }
    return NULL;
}

void *endpoint_to_set(weir_stream *stream, unsigned roles, const char *setter)
{
    static const char *const nouns[] = {"", "source", "sink", "source or sink"};
    if (!stream) {
        return NULL;
    }
    weir_job *job = weir_stream_job(stream);
    struct endpoint *endpoint = endpoint_find(stream, roles);
    if (!endpoint) {
        weir_job_fail(job, WEIR_INVALID, "%s needs a %s from weir/formats.h", setter, nouns[roles]);
    } else if (registry_of(job)->started) {
        weir_job_fail(job, WEIR_INVALID, "%s was called after the job started", setter);
    }
    return weir_job_status(job) == WEIR_OK ? endpoint : NULL;
}

size_t endpoint_field(const struct endpoint *endpoint, const char *name, const char *setter)
{
    const weir_field *field = name ? weir_type_field(&endpoint->type, name) : NULL;
    if (!field) {
        weir_job_fail(endpoint->job, WEIR_INVALID, "%s: no field \"%s\"", setter, name ? name : "");
        return SIZE_MAX;
    }
    return (size_t)(field - endpoint->type.fields);
}

void endpoint_notify(const struct endpoint *endpoint, const char *format, ...)
{
    if (!endpoint->notice || weir_job_status(endpoint->job) != WEIR_OK) {
        return;
    }
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    endpoint->notice(text, endpoint->notice_user);
}

bool claims_coincide(const struct claim *a, const struct claim *b)
{
    bool same_entry = a->entry && b->entry ? strcmp(a->entry, b->entry) == 0 : a->entry == b->entry;
    return a->device == b->device && a->inode == b->inode && same_entry;
}

static const struct claim *find_clash(const struct claim *claim, const struct claim *others)
{
    for (const struct claim *other = others; other; other = other->next) {
        bool shared = claim->use == other->use && claim->use >= CLAIM_APPEND;
        if (claims_coincide(claim, other) && !shared) {
            return other;
        }
    }
    return NULL;
}

bool registry_claim(weir_job *job, struct claim claim)
{
    struct registry *registry = registry_of(job);
    struct claim *kept = registry ? weir_job_alloc(job, sizeof *kept) : NULL;
    if (!kept) {
        return false;
    }
    bool reads = claim.use == CLAIM_READ;
    const struct claim *clash = find_clash(&claim, registry->outputs);
    if (!clash && !reads) {
        clash = find_clash(&claim, registry->inputs);
    }
    if (clash && (reads || clash->use == CLAIM_READ)) {
        weir_job_fail(job, WEIR_INVALID, "%s: an output cannot also be an input (%s)",
                      reads ? clash->path : claim.path, reads ? claim.path : clash->path);
    } else if (clash) {
        weir_job_fail(job, WEIR_INVALID, "%s: two outputs cannot be the same file (%s)", claim.path,
                      clash->path);
    }
    struct claim **list = reads ? &registry->inputs : &registry->outputs;
    *kept = claim;
    kept->next = *list;
    *list = kept;
    return !clash;
}
