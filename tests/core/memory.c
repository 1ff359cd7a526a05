/* The memory limit, arenas, and states that own memory. */
#include <stdatomic.h>

#include "fixture.h"

enum { MIB = 1 << 20, MANY = 300000 };

static weir_stream *count_per_value(weir_stream *source, weir_duration size, const char *name)
{
    weir_stream *window = weir_tumbling(weir_key_by(source, "value"), size);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_set_name(window, name);
    weir_discard(window);
    weir_discard(weir_side(window, WEIR_LATE));
    return window;
}

/* Each of the records has a key of its own. They are made before the limit is set. */
static weir_stream *many_keys_within(size_t limit)
{
    const reading *readings = numbered_readings(MANY);
    weir_job_set_memory_limit(job, limit);
    weir_job_set_parallelism(job, 1);
    weir_job_set_batch_size(job, 100); /* So that little is in flight between watermarks. */
    weir_stream *source = weir_from_array(job, &reading_type, readings, MANY);
    weir_set_event_time(source, "time", weir_seconds(0));
    return source;
}

TEST_EACH(the_limit_names_the_operator_that_holds_most, 2)
{
    weir_stream *source = many_keys_within((size_t)8 * MIB);
    count_per_value(source, weir_seconds(1), "modest");
    weir_stream *greedy = count_per_value(source, weir_days(1), "greedy");
    count_per_value(source, weir_seconds(2), "humble");
    expect_ok(variant == 0 ? weir_driver_start(job, 1) : weir_job_start(job));
    weir_job_wait(job);
    expect_error(WEIR_NO_MEMORY, "window \"greedy\": ", "memory limit of 8 MiB");
    ck_assert_uint_le(weir_stat(greedy, WEIR_STAT_STATE_BYTES), (size_t)8 * MIB);
}

TEST(memory_that_was_given_back_does_not_count)
{
    weir_stream *source = many_keys_within((size_t)8 * MIB);
    weir_stream *window = weir_session(weir_key_by(source, "value"), weir_milliseconds(10));
    weir_aggregate_quantile(window, "median", "value", 0.5);
    weir_discard(window);
    weir_discard(weir_side(window, WEIR_LATE));
    for (int round = 0; round < 20; round++) {
        weir_arena *arena = weir_arena_new(source);
        ck_assert_ptr_nonnull(weir_arena_take(arena, (size_t)3 * MIB));
        weir_arena_free(arena);
    }
    run();
    expect_stat(window, WEIR_STAT_OUT, MANY);
}

TEST(a_limit_too_small_for_the_graph_blames_no_operator)
{
    weir_job_set_memory_limit(job, 1024);
    count_by_tens(live(1, weir_seconds(0)));
    ck_assert_int_eq(weir_job_run(job), WEIR_NO_MEMORY);
    expect_error(WEIR_NO_MEMORY, "the job as a whole", "1 KiB");
}

TEST(an_arena_counts_towards_the_limit_in_its_owners_name)
{
    weir_job_set_memory_limit(job, (size_t)4 * MIB);
    weir_stream *source = untimed("1 a");
    weir_set_name(source, "lender");
    weir_arena *arena = weir_arena_new(source);
    for (int round = 0; round < 100; round++) {
        ck_assert_ptr_nonnull(weir_arena_take(arena, MIB / 4));
        weir_arena_clear(arena);
    }
    ck_assert_ptr_null(weir_arena_take(arena, (size_t)4 * MIB));
    expect_error(WEIR_NO_MEMORY, "source \"lender\": ", "memory limit");
    weir_arena_free(arena);
}

/* ---- Destructors ---- */

static atomic_int states_alive;

/* A negative value clears the state, and zero fails the job. */
static void own_memory(weir_context *context, const void *records, void *const *states,
                       size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        int64_t value = ((const reading *)records)[i].value;
        void **owned = states[i];
        if (value == 0) {
            weir_fail(context, "zero");
        } else if (value < 0) {
            weir_clear_state(context, i);
        } else if (*owned == NULL) {
            *owned = malloc(1);
            states_alive++;
        }
    }
}

static void free_owned(void *state, void *user)
{
    (void)user;
    free(*(void **)state);
    states_alive--;
}

static weir_stream *owner_of_memory(void)
{
    weir_stream *keyed = by_sensor(live(1, weir_seconds(0)));
    weir_stream *process = weir_process(keyed, &reading_type, sizeof(void *), own_memory, NULL);
    weir_set_state_destructor(process, free_owned);
    weir_set_state_expiry(process, WEIR_EVENT_TIME, weir_seconds(10));
    weir_discard(process);
    return process;
}

TEST(a_state_is_destroyed_once_when_it_is_cleared_or_expires)
{
    owner_of_memory();
    start();
    push(0, "1 a, 2 b, 5 c");
    ck_assert_int_eq(states_alive, 3);
    push(0, "6 a -1, 6 a -1, 6 unseen -1");
    ck_assert_int_eq(states_alive, 2);
    push_watermark(0, 12);
    ck_assert_int_eq(states_alive, 1);
}

TEST_EACH(the_states_that_are_left_are_destroyed_however_the_job_ends, 4)
{
    owner_of_memory();
    start();
    push(0, "1 a, 2 b, 3 c, 4 b -1");
    ck_assert_int_eq(states_alive, 2);
    if (variant == 0) {
        end_input(0);
    } else if (variant == 1) {
        queue(0, "5 d, 5 e 0");
    } else {
        (variant == 2 ? weir_job_drain : weir_job_cancel)(job);
    }
    weir_job_wait(job);
    ck_assert_int_eq(states_alive, 0);
}

TEST(a_state_with_a_destructor_cannot_be_checkpointed)
{
    weir_job_set_checkpoints(job, "/nonexistent/never-made", weir_seconds(1));
    owner_of_memory();
    expect_refusal("process function", "destructor");
}
