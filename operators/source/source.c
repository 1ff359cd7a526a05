#include "operators/source/source.h"

#include <inttypes.h>

#include "runtime/job.h"

WEIR_TYPE(rejection_type, weir_rejection, WEIR_FIELD(weir_rejection, origin),
          WEIR_FIELD(weir_rejection, line), WEIR_FIELD(weir_rejection, reason),
          WEIR_FIELD(weir_rejection, text));

/* ---- Planning ---- */

static void check_options(struct source *source, bool makes_watermarks)
{
    struct node *node = &source->node;
    if (source->time_origin != FROM_FIELD && (makes_watermarks || source->max_jump != UNSET)) {
        node_refuse(node, "its watermark options need event time (call weir_set_event_time)");
    }
    if (source->finite && (source->may_idle || source->max_lag != UNSET)) {
        node_refuse(node, "only a live source can idle or follow the clock");
    }
    if (source->max_jump != UNSET && !node->ports[SIDE_PORT(WEIR_FUTURE)].taken) {
        node_refuse(node, "far-future records would be lost: send weir_side(source, WEIR_FUTURE) "
                          "to a sink, or drop them with weir_discard");
    }
    if (node->split_count == 0 && !source->finite) {
        node_refuse(node, "it has no input or split");
    }
}

/* For the splits that a live source may add, so that a trace does not take them for the next
 * source's. Spares come only from the lower half of the job's numbers. */
static size_t spare_split_numbers(const struct source *source)
{
    size_t used = min_size(source->node.job->split_count, JOB_SPLIT_LIMIT / 2);
    return source->finite ? 0 : min_size(WEIR_MAX_SPLITS, (JOB_SPLIT_LIMIT / 2 - used) / 2);
}

static void plan_source(struct node *node)
{
    struct source *source = (struct source *)node;
    bool makes_watermarks = source_takes_watermarks(source);
    check_options(source, makes_watermarks);

    bool from_field = source->time_origin == FROM_FIELD;
    node->ports[PORT_MAIN].traits = (struct traits){
        .timed = source->time_origin != NO_TIME,
        .replayed = source->finite && !source->arrival_order && source->time_origin != FROM_CLOCK,
        .may_be_behind = makes_watermarks || source->may_idle,
        .may_idle = source->may_idle,
        .stalls = from_field && !source->finite && !makes_watermarks,
        .resolution = from_field ? source->time_field->unit : 1,
    };
    node->ports[SIDE_PORT(WEIR_REJECTED)].traits = (struct traits){0};
    node->ports[SIDE_PORT(WEIR_FUTURE)].traits = (struct traits){0};

    node_describe(node, "%s, %s time %s, bound %" PRId64 " ns, maximum jump %" PRId64 " ns",
                  source->finite ? "finite" : "live",
                  source->time_origin == FROM_CLOCK ? "ingestion" : "event",
                  from_field ? source->time_field->name : "unset", source->bound, source->max_jump);
    if (!source->finite && !source->resumable) {
        node->cannot_checkpoint =
            "it is live and does not say how it resumes (see weir_set_resumable)";
    }

    node->first_split = node->job->split_count;
    node->job->split_count += node->split_count + spare_split_numbers(source);
    if (node->job->split_count > JOB_SPLIT_LIMIT - WEIR_MAX_SPLITS) {
        node_refuse(node, "a job has at most %d splits", JOB_SPLIT_LIMIT - WEIR_MAX_SPLITS);
    }
}

/* Replayed sources whose streams meet keep pace with one another. */
static void prepare_source(struct node *node)
{
    struct source *source = (struct source *)node;
    if (!source_is_replayed(source) || node->demand.lead == 0) {
        /* Here any record may turn out late, and a verdict says where its record was read. */
        node->demand.stamps |= node->demand.tick > 0 && (node->job->traced & WEIR_TRACE_VERDICT);
        return;
    }
    for (struct node *other = node->previous; other && !source->pacer; other = other->previous) {
        if (other->class == &source_class && other->group == node->group) {
            source->pacer = ((struct source *)other)->pacer;
        }
    }
    if (!source->pacer) {
        source->pacer = pacer_new(node->job);
    }
    if (source->pacer) {
        pacer_expect(source->pacer, node->parallelism);
    }
}

static void show_source(const struct node *node, weir_plan_operator *shown)
{
    const struct source *source = (const struct source *)node;
    if (source->bound != UNSET) {
        shown->bound.nanoseconds = source->bound;
    }
}

const struct node_class source_class = {
    .name = "source",
    .size = sizeof(struct source),
    .stage = &reader_class,
    .has_hooks = true,
    .plan = plan_source,
    .prepare = prepare_source,
    .resume = source_resume,
    .show = show_source,
};

/* ---- Building ---- */

weir_stream *weir_from_callback(weir_job *job, const weir_type *type, weir_source_mode mode,
                                size_t splits, weir_read_fn *read, void *user)
{
    struct source *source = node_new(job, &source_class);
    if (!source) {
        return NULL;
    }
    struct node *node = &source->node;
    if (splits > WEIR_MAX_SPLITS) {
        node_refuse(node, "%zu splits are over the limit of %d", splits, WEIR_MAX_SPLITS);
    }
    if (!NODE_NEEDS(node, read) || !node_set_type(node, PORT_MAIN, type) ||
        !node_set_type(node, SIDE_PORT(WEIR_REJECTED), &rejection_type)) {
        return NULL;
    }
    node->ports[SIDE_PORT(WEIR_FUTURE)].schema = node->ports[PORT_MAIN].schema;
    node->split_count = splits;
    node->user = source->read_user = user;
    source->read = read;
    source->finite = mode == WEIR_REPLAYED;
    source->bound = source->idle_timeout = source->max_lag = source->max_jump = UNSET;
    return node_stream(node, PORT_MAIN);
}

struct source *source_reading_with(weir_stream *stream, weir_read_fn *read, const char *call,
                                   const char *builder)
{
    struct source *source = node_of(stream, &source_class, call);
    if (source && source->read != read) {
        node_refuse(&source->node, "%s applies to a source from %s", call, builder);
        return NULL;
    }
    if (source) {
        source->node.user = NULL; /* What `read` is given is not for the user's hooks. */
    }
    return source;
}

bool source_add_split(struct source *source)
{
    if (source->node.split_count == WEIR_MAX_SPLITS) {
        return node_refuse(&source->node, "it has at most %d splits", WEIR_MAX_SPLITS);
    }
    source->node.split_count++;
    return true;
}

static struct source *source_of(weir_stream *stream, const char *call)
{
    return node_of(stream, &source_class, call);
}

static bool set_time_origin(struct source *source, enum time_origin origin)
{
    if (source->time_origin != NO_TIME) {
        return node_refuse(&source->node, "its time is set twice");
    }
    source->time_origin = origin;
    return true;
}

void weir_set_event_time(weir_stream *stream, const char *field, weir_duration bound)
{
    struct source *source = source_of(stream, __func__);
    if (!source || !set_time_origin(source, FROM_FIELD)) {
        return;
    }
    struct node *node = &source->node;
    source->time_field = schema_field(node->job, node->ports[PORT_MAIN].schema, field, __func__);
    if (source->time_field && source->time_field->kind != WEIR_KIND_TIME) {
        node_refuse(node, "field \"%s\" is not a time (declare it with WEIR_TIME and its unit)",
                    field);
    }
    if (bound.nanoseconds != weir_no_bound().nanoseconds &&
        node_check_duration(node, "bound", bound, 0)) {
        source->bound = bound.nanoseconds;
    }
}

void weir_set_ingestion_time(weir_stream *stream)
{
    struct source *source = source_of(stream, __func__);
    if (source) {
        set_time_origin(source, FROM_CLOCK);
    }
}

void weir_set_explicit_watermarks(weir_stream *stream)
{
    struct source *source = source_of(stream, __func__);
    if (source) {
        source->explicit_watermarks = true;
    }
}

void weir_set_watermark_generator(weir_stream *stream, weir_watermark_fn *generate, void *user)
{
    struct source *source = source_of(stream, __func__);
    if (source && NODE_NEEDS(&source->node, generate)) {
        source->generate = generate;
        source->generate_user = user;
    }
}

void weir_allow_idle(weir_stream *stream)
{
    struct source *source = source_of(stream, __func__);
    if (source) {
        source->may_idle = true;
    }
}

void weir_set_idle_timeout(weir_stream *stream, weir_duration timeout)
{
    struct source *source = source_of(stream, __func__);
    if (source && node_check_duration(&source->node, "idle timeout", timeout, 1)) {
        source->may_idle = true;
        source->idle_timeout = timeout.nanoseconds;
    }
}

void weir_set_max_lag(weir_stream *stream, weir_duration lag)
{
    struct source *source = source_of(stream, __func__);
    if (source && node_check_duration(&source->node, "maximum lag", lag, 0)) {
        source->max_lag = lag.nanoseconds;
    }
}

void weir_set_max_jump(weir_stream *stream, weir_duration jump)
{
    struct source *source = source_of(stream, __func__);
    if (source && node_check_duration(&source->node, "maximum jump", jump, 1)) {
        source->max_jump = jump.nanoseconds;
    }
}

void weir_set_arrival_order(weir_stream *stream)
{
    struct source *source = source_of(stream, __func__);
    if (source) {
        source->arrival_order = true;
    }
}

void weir_set_self_draining(weir_stream *stream)
{
    struct source *source = source_of(stream, __func__);
    if (source) {
        source->self_draining = true;
    }
}
