/* What makes a job the same job: lines of text, so that a refusal can quote the one that
 * differs. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/job.h"

enum { LINE_SIZE = 8192, QUOTED_LENGTH = 600 };

struct description {
    struct description *next;
    char text[];
};

static void add_description(struct node *node, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void add_description(struct node *node, const char *format, va_list arguments)
{
    char line[LINE_SIZE];
    (void)vsnprintf(line, sizeof line, format, arguments);
    struct description *description =
        weir_job_alloc(node->job, sizeof *description + strlen(line) + 1);
    if (description) {
        memcpy(description->text, line, strlen(line) + 1);
        description->next = node->descriptions;
        node->descriptions = description;
    }
}

void node_describe(struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_description(node, format, arguments);
    va_end(arguments);
}

void weir_add_identity(weir_stream *stream, const char *format, ...)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (node) {
        va_list arguments;
        va_start(arguments, format);
        add_description(node, format, arguments);
        va_end(arguments);
    }
}

void weir_forbid_checkpoints(weir_stream *stream, const char *reason)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (node) {
        node->cannot_checkpoint = weir_job_strdup(node->job, reason);
    }
}

/* Each line ends in a NUL. */
WEIR_PRINTF(3)
static void add_line(struct archive *identity, const struct node *node, const char *format, ...)
{
    char line[LINE_SIZE];
    int length = snprintf(line, sizeof line, "%s %zu: ", node->class->name, node->saved_as);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - (size_t)length, format, arguments);
    va_end(arguments);
    archive_try_put(identity, line, strlen(line) + 1);
}

static void add_inputs(struct archive *identity, const struct node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const weir_stream *input = node->inputs[i];
        for (size_t t = 0; t < input->tap_count; t++) {
            add_line(identity, node, "input %zu from operator %zu, output %u", i,
                     input->taps[t].node->saved_as, input->taps[t].port);
        }
        for (size_t f = 0; input->key && f < input->key->field_count; f++) {
            add_line(identity, node, "input %zu keyed by %s", i, input->key->fields[f]->name);
        }
    }
}

static void add_outputs(struct archive *identity, const struct node *node)
{
    for (unsigned port = 0; port < PORT_COUNT; port++) {
        const struct schema *schema = node->ports[port].schema;
        if (!schema || (port != PORT_MAIN && port < PORT_FIRST_USER)) {
            continue;
        }
        add_line(identity, node, "output %u has records of %zu bytes", port, schema->type.size);
        for (size_t f = 0; f < schema->type.field_count; f++) {
            const weir_field *field = &schema->fields[f];
            add_line(identity, node, "field %s: %s, unit %d, %zu bytes at %zu", field->name,
                     field_type_name(field), field->unit, field->size, field->offset);
        }
    }
}

static bool takes_only_rejections(const struct node *node, size_t tail)
{
    for (size_t i = 0; i < node->input_count; i++) {
        for (size_t t = 0; t < node->inputs[i]->tap_count; t++) {
            const struct tap *tap = &node->inputs[i]->taps[t];
            if (tap->port != SIDE_PORT(WEIR_REJECTED) && (!tail || tap->node->saved_as < tail)) {
                return false;
            }
        }
    }
    return node->input_count > 0;
}

bool identity_build(struct checkpoints *checkpoints)
{
    weir_job *job = checkpoints->node.job;
    struct archive *identity = &checkpoints->identity;
    identity->memory = &job->memory;
    size_t number = 0;
    for (struct node *node = job->first_node; node; node = node->next) {
        if (!node_takes_part(node)) {
            continue;
        }
        if (node->cannot_checkpoint) {
            node_refuse(node, "the job has checkpoints, but %s", node->cannot_checkpoint);
        }
        node->saved_as = ++number;
        if (!takes_only_rejections(node, checkpoints->tail)) {
            checkpoints->tail = 0;
        } else if (!checkpoints->tail) {
            checkpoints->tail = number;
            checkpoints->tail_offset = identity->size;
        }
        for (const struct description *at = node->descriptions; at; at = at->next) {
            add_line(identity, node, "%s", at->text);
        }
        add_inputs(identity, node);
        add_outputs(identity, node);
    }
    return weir_job_status(job) == WEIR_OK;
}

static weir_str next_line(weir_str *lines)
{
    static const char nothing[] = "nothing more";
    if (lines->length == 0) {
        return (weir_str){nothing, sizeof nothing - 1};
    }
    weir_str line = {lines->data, strnlen(lines->data, lines->length)};
    size_t used = min_size(line.length + 1, lines->length);
    *lines = (weir_str){lines->data + used, lines->length - used};
    return line;
}

bool identity_has_new_tail(const struct checkpoints *checkpoints, weir_str saved)
{
    const struct archive *own = &checkpoints->identity;
    size_t offset = checkpoints->tail_offset;
    if (!checkpoints->tail || saved.length < offset ||
        memcmp(saved.data, own->bytes, offset) != 0 ||
        (saved.length == own->size && memcmp(saved.data, own->bytes, own->size) == 0)) {
        return false;
    }
    /* The saved job's next line must not be a further one about the operator before. */
    char number[sizeof " 18446744073709551615: "];
    size_t length = (size_t)snprintf(number, sizeof number, " %zu: ", checkpoints->tail);
    weir_str rest = {saved.data + offset, saved.length - offset};
    weir_str line = next_line(&rest);
    return saved.length == offset || memmem(line.data, line.length, number, length);
}

bool identity_check(struct checkpoints *checkpoints, weir_str saved)
{
    weir_str own = {checkpoints->identity.bytes, checkpoints->identity.size};
    while (saved.length > 0 || own.length > 0) {
        weir_str was = next_line(&saved);
        weir_str is = next_line(&own);
        if (was.length != is.length || memcmp(was.data, is.data, is.length) != 0) {
            weir_job_fail(
                checkpoints->node.job, WEIR_FAILED,
                "the checkpoint in %s is of a different job: it has \"%.*s\" where this one has "
                "\"%.*s\" (to start afresh, use another directory)",
                checkpoints->shelf.path, (int)min_size(was.length, QUOTED_LENGTH), was.data,
                (int)min_size(is.length, QUOTED_LENGTH), is.data);
            return false;
        }
    }
    return true;
}
