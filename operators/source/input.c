/* Push inputs: a channel from the user's thread to a split of a live source. */
#include <errno.h>

#include <weir/input.h>

#include "operators/source/source.h"
#include "runtime/job.h"

enum { PUSHED_RECORDS, PUSHED_WATERMARK, PUSHED_IDLE };

enum {
    /* Frames with fewer records than this are gathered into one batch, not read in place. */
    LEAST_LENT = 32,
    /* Records leave this much of a packet free, so that a watermark seldom has to wait. */
    SIGNAL_ROOM = 128,
    LINGER_SPINS = 256, /* A few microseconds. */
};

struct weir_input {
    weir_job *job;
    const struct source *source;
    struct memory memory;
    struct channel *channel;
    struct waker waker;
    sem_t room;

    /* A call sets `busy` and then checks for a drain; the reader checks for a drain and then reads
     * `busy`. So the reader never ends the split under a call that is going ahead. */
    _Atomic bool busy;
    _Atomic bool ended;
    _Atomic(struct waker *) sleeper; /* Left by the reader when it finds nothing. */
    bool caught_up;                  /* The reader's last look ran the channel dry. */
};

struct input_list {
    weir_input **items;
    size_t count, capacity;
};

/* ---- The task's side ---- */

/* Returns whether the channel ran dry. */
static bool read_frames(weir_context *context, struct channel *channel, bool *freed)
{
    for (size_t gathered = 0; gathered < context->stage->batch_size;) {
        const struct frame *frame = channel_peek(channel, freed);
        if (!frame) {
            return true;
        }
        bool gathers = frame->kind == PUSHED_RECORDS && frame->count < LEAST_LENT;
        if (frame->kind == PUSHED_RECORDS && !gathers && gathered > 0) {
            break;
        }
        channel_pop(channel, frame);
        if (gathers) {
            weir_produce(context, frame_payload(frame), frame->count);
            gathered += frame->count;
            continue;
        }
        if (frame->kind == PUSHED_RECORDS) {
            weir_lend(context, frame_payload(frame), frame->count);
        } else if (frame->kind == PUSHED_WATERMARK) {
            weir_produce_watermark(context, load_i64(frame_payload(frame)));
        } else {
            weir_produce_idle(context);
        }
        break;
    }
    return false;
}

/* A reader on the heels of a thread that pushes record by record takes each cache line away as it
 * is being written, which slows both several times over. So it lets some records gather. */
static void linger(void)
{
    for (unsigned spin = 0; spin < LINGER_SPINS; spin++) {
        ck_pr_stall();
    }
}

static weir_read_result read_input(weir_context *context, size_t split, void *user)
{
    weir_input *input = ((struct input_list *)user)->items[split];
    bool ended = atomic_load(&input->ended);
    bool draining = weir_draining(context);
    bool busy = atomic_load(&input->busy);
    if (busy && input->caught_up) {
        linger();
    }

    bool freed = false;
    bool dry = input->caught_up = read_frames(context, input->channel, &freed);
    if (freed) {
        sem_post(&input->room);
    }
    if (!dry) {
        return WEIR_READ_MORE;
    }
    if (ended) {
        read_note_true_end(context);
    }
    if (ended || (draining && !busy)) {
        return WEIR_READ_END;
    }
    /* Announce, look once more, and only then wait. */
    return atomic_exchange(&input->sleeper, read_waker(context)) ? WEIR_READ_WAIT : WEIR_READ_MORE;
}

/* ---- The user's side ---- */

static void wake_reader(weir_input *input)
{
    struct waker *sleeper = atomic_exchange(&input->sleeper, NULL);
    if (sleeper) {
        sleeper->wake(sleeper);
    }
}

static bool is_closed(const weir_input *input)
{
    return atomic_load(&input->job->draining) || job_has_stopped(input->job) ||
           atomic_load_explicit(&input->ended, memory_order_relaxed);
}

static weir_status end_call(weir_input *input, weir_status status)
{
    atomic_store(&input->busy, false);
    if (atomic_load(&input->sleeper)) {
        wake_reader(input);
    }
    return status;
}

static bool begin_call(weir_input *input)
{
    if (!input) {
        return false;
    }
    atomic_store(&input->busy, true);
    if (is_closed(input)) {
        end_call(input, WEIR_CLOSED);
        return false;
    }
    return true;
}

static bool has_room(weir_input *input, size_t size)
{
    return channel_fits(input->channel, size) || channel_has_room(input->channel);
}

static void wait_once(weir_input *input)
{
    weir_job *job = input->job;
    if (!atomic_load(&job->started) && pthread_equal(pthread_self(), job->builder)) {
        weir_job_fail(job, WEIR_INVALID,
                      "weir_push: the input is full, and the job has not been "
                      "started (call weir_job_start first)");
    } else if (atomic_load(&job->started) && job->driven) {
        driver_make_progress(job, false);
    } else {
        while (sem_wait(&input->room) != 0 && errno == EINTR) {
        }
    }
}

/* Returns false if the input closes first. A call that is `committed` sits out a drain. */
static bool wait_for_room(weir_input *input, size_t size, bool committed)
{
    while (!has_room(input, size)) {
        if (committed ? job_has_stopped(input->job) : is_closed(input)) {
            return false;
        }
        wake_reader(input);
        wait_once(input);
    }
    return true;
}

static weir_status push_records(weir_input *input, const char *records, size_t count, bool wait,
                                size_t *taken)
{
    const struct schema *schema = input->source->node.ports[PORT_MAIN].schema;
    while (*taken < count) {
        struct selection part = select_all(min_size(count - *taken, input->job->batch_size));
        size_t size = part.count * schema->type.size;
        size_t total = size + records_text_size(schema, records, part);
        if (!has_room(input, total + SIGNAL_ROOM)) {
            if (!wait) {
                return WEIR_FULL;
            }
            if (!wait_for_room(input, total + SIGNAL_ROOM, *taken > 0)) {
                return WEIR_CLOSED;
            }
        }
        char *copy = channel_write(input->channel, PUSHED_RECORDS, part.count, total);
        if (!copy) {
            return WEIR_NO_MEMORY;
        }
        records_move_text(schema, memcpy(copy, records, size), part.count, copy + size);
        channel_publish(input->channel);
        records += size;
        *taken += part.count;
    }
    return WEIR_OK;
}

weir_status weir_push(weir_input *input, const void *records, size_t count)
{
    size_t taken = 0;
    return begin_call(input) ? end_call(input, push_records(input, records, count, true, &taken))
                             : WEIR_CLOSED;
}

weir_status weir_try_push(weir_input *input, const void *records, size_t count, size_t *taken)
{
    size_t unwanted;
    taken = taken ? taken : &unwanted;
    *taken = 0;
    return begin_call(input) ? end_call(input, push_records(input, records, count, false, taken))
                             : WEIR_CLOSED;
}

static weir_status push_signal(weir_input *input, uint32_t kind, weir_time time)
{
    if (!wait_for_room(input, sizeof time, false)) {
        return WEIR_CLOSED;
    }
    void *payload = channel_write(input->channel, kind, 0, sizeof time);
    if (!payload) {
        return WEIR_NO_MEMORY;
    }
    store_i64(payload, time);
    channel_publish(input->channel);
    return WEIR_OK;
}

weir_status weir_push_watermark(weir_input *input, weir_time watermark)
{
    return begin_call(input) ? end_call(input, push_signal(input, PUSHED_WATERMARK, watermark))
                             : WEIR_CLOSED;
}

weir_status weir_push_idle(weir_input *input)
{
    return begin_call(input) ? end_call(input, push_signal(input, PUSHED_IDLE, 0)) : WEIR_CLOSED;
}

weir_status weir_push_end(weir_input *input)
{
    if (!begin_call(input)) {
        return WEIR_CLOSED;
    }
    atomic_store(&input->ended, true);
    atomic_fetch_sub(&input->job->open_inputs, 1);
    return end_call(input, WEIR_OK);
}

/* ---- Building ---- */

static void wake_pusher(struct waker *waker)
{
    sem_post(&CONTAINER_OF(waker, weir_input, waker)->room);
}

static void release_inputs(weir_job *job, void *user)
{
    const struct input_list *list = user;
    (void)job;
    for (size_t i = 0; i < list->count; i++) {
        memory_release(&list->items[i]->memory);
    }
}

/* An input that had ended by the checkpoint stays so. */
static void end_again(weir_job *job, void *user)
{
    const struct input_list *list = user;
    for (size_t i = 0; i < list->count; i++) {
        weir_input *input = list->items[i];
        if (source_split_had_ended(input->source, i) && !atomic_exchange(&input->ended, true)) {
            job->open_inputs--;
        }
    }
}

weir_stream *weir_from_inputs(weir_job *job, const weir_type *type)
{
    struct input_list *list = weir_job_alloc(job, sizeof *list);
    if (!list || !weir_job_on(job, WEIR_JOB_FREED, release_inputs, list) ||
        !weir_job_on(job, WEIR_JOB_STARTING, end_again, list)) {
        return NULL;
    }
    weir_stream *stream = weir_from_callback(job, type, WEIR_LIVE, 0, read_input, list);
    weir_set_self_draining(stream);
    weir_set_resumable(stream);
    return stream;
}

weir_input *weir_add_input(weir_stream *stream)
{
    struct source *source = source_reading_with(stream, read_input, __func__, "weir_from_inputs");
    if (!source || !source_add_split(source)) {
        return NULL;
    }
    weir_job *job = source->node.job;
    struct input_list *list = source->read_user;
    weir_input *input = weir_job_alloc(job, sizeof *input);
    weir_input **items = memory_try_grow(&job->memory, list->items, sizeof(weir_input *),
                                         &list->capacity, list->count + 1);
    list->items = items ? items : list->items;
    if (!input || !items) {
        return NULL;
    }
    items[list->count++] = input;
    job->open_inputs++;
    input->job = input->memory.job = job;
    input->memory.owner = &source->node;
    input->source = source;
    sem_init(&input->room, 0, 0);
    input->waker.wake = wake_pusher;
    job_add_waker(job, &input->waker);

    /* One packet more than other channels: the one being filled comes back only once it is full. */
    input->channel =
        channel_new(&input->memory, job->channel_capacity + 1, job_packet_size(job, 1));
    return input->channel ? input : NULL;
}
