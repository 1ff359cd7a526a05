#include <pthread.h>
#include <sched.h>

#include "runtime/exec/channel.h"
#include "support.h"

enum { FRAMES = 50000, PACKET_SIZE = 256 };

/* Some frames are larger than a packet. */
static size_t size_of_frame(uint32_t number)
{
    return scramble(number) % (number % 50 == 0 ? 3 * PACKET_SIZE : 40);
}

static void *write_frames(void *channel)
{
    for (uint32_t number = 0; number < FRAMES; number++) {
        size_t size = size_of_frame(number);
        memset(channel_write(channel, number, 0, size), (char)number, size);
        while ((number % 3 == 0 || number == FRAMES - 1) && !channel_publish(channel)) {
            sched_yield();
        }
    }
    return NULL;
}

START_TEST(frames_cross_between_threads_whole_and_in_order)
{
    struct channel *channel = channel_new(&memory, (size_t)_i, PACKET_SIZE);
    pthread_t writer;
    ck_assert_int_eq(pthread_create(&writer, NULL, write_frames, channel), 0);
    size_t mistakes = 0;
    for (uint32_t number = 0; number < FRAMES; number++) {
        const struct frame *frame;
        while (!(frame = channel_peek(channel, &(bool){false}))) {
            sched_yield();
        }
        mistakes += frame->kind != number || frame->size != size_of_frame(number);
        for (size_t i = 0; i < frame->size; i++) {
            mistakes += ((const char *)frame_payload(frame))[i] != (char)number;
        }
        channel_pop(channel, frame);
    }
    pthread_join(writer, NULL);
    ck_assert_uint_eq(mistakes, 0);
}
END_TEST

START_TEST(a_writer_is_over_its_bound_until_the_reader_gives_a_packet_back)
{
    struct channel *channel = channel_new(&memory, 2, PACKET_SIZE);
    for (uint32_t number = 0; number < 3; number++) {
        channel_write(channel, number, 0, PACKET_SIZE - sizeof(struct frame));
        ck_assert_int_eq(channel_publish(channel), number < 2);
    }
    bool freed = false;
    channel_pop(channel, channel_peek(channel, &freed));
    ck_assert(!freed && !channel_publish(channel));

    ck_assert_uint_eq(channel_peek(channel, &freed)->kind, 1);
    ck_assert(freed && channel_publish(channel));
}
END_TEST

void add_channel_tests(TCase *tests)
{
    tcase_add_loop_test(tests, frames_cross_between_threads_whole_and_in_order, 1, 5);
    tcase_add_test(tests, a_writer_is_over_its_bound_until_the_reader_gives_a_packet_back);
}
