#include "runtime/exec/channel.h"

/* Set in `published` once no more will be added. */
#define SEALED (SIZE_MAX / 2 + 1)

enum { FIRST_PACKET_SIZE = 256 };

struct packet {
    /* Stored with release after the frames below it are complete, and loaded with acquire. */
    _Atomic size_t published;
    size_t room;
    struct packet *next;
    alignas(WEIR_MAX_ALIGNMENT) char bytes[];
};

static size_t frame_size(size_t payload_size)
{
    return sizeof(struct frame) + round_up(payload_size, WEIR_MAX_ALIGNMENT);
}

struct channel *channel_new(struct memory *memory, size_t capacity, size_t packet_size)
{
    static_assert(sizeof(struct channel) >= MEMORY_LINE_ALIGNED,
                  "large enough to be given whole cache lines");

    /* A ring holds one less than its size, which must be a power of two. */
    unsigned slots = 1U << ceil_log2(capacity + 1);
    struct channel *channel =
        memory_try(memory, sizeof *channel + 2 * sizeof(ck_ring_buffer_t) * slots);
    if (!channel) {
        return NULL;
    }
    ck_ring_init(&channel->outbound, slots);
    ck_ring_init(&channel->returning, slots);
    channel->outbound_slots = (ck_ring_buffer_t *)(channel + 1);
    channel->returning_slots = channel->outbound_slots + slots;
    channel->writer.queue_end = &channel->writer.queued;
    channel->writer.capacity = capacity;
    channel->writer.packet_size = packet_size;
    channel->writer.next_size = FIRST_PACKET_SIZE / 4;
    channel->writer.memory = memory;
    return channel;
}

/* ---- The writer's side ---- */

static void free_packet(struct channel *channel, struct packet *packet)
{
    memory_put(channel->writer.memory, packet, sizeof *packet + packet->room);
}

static void reclaim(struct channel *channel)
{
    struct packet *packet;
    while (ck_ring_dequeue_spsc(&channel->returning, channel->returning_slots, &packet)) {
        channel->writer.in_flight--;
        if (channel->writer.spare_count > channel->writer.capacity) {
            free_packet(channel, packet);
            continue;
        }
        packet->next = channel->writer.spare;
        channel->writer.spare = packet;
        channel->writer.spare_count++;
    }
}

static struct packet *take_packet(struct channel *channel, size_t needed)
{
    reclaim(channel);
    struct packet *packet = channel->writer.spare;
    if (packet) {
        channel->writer.spare = packet->next;
        channel->writer.spare_count--;
        if (packet->room >= max_size(needed, channel->writer.packet_size)) {
            return packet;
        }
        free_packet(channel, packet);
    }
    /* Packets start small, because most channels of a wide job carry little. */
    channel->writer.next_size =
        min_size(4 * channel->writer.next_size, channel->writer.packet_size);
    size_t room = max_size(channel->writer.next_size, needed + needed / 4);
    packet = memory_try(channel->writer.memory, sizeof *packet + room);
    if (packet) {
        packet->room = room;
    }
    return packet;
}

static bool open_packet(struct channel *channel, size_t needed)
{
    channel_seal(channel);
    struct packet *packet = take_packet(channel, needed);
    if (!packet) {
        return false;
    }
    atomic_store_explicit(&packet->published, 0, memory_order_relaxed);
    packet->next = NULL;
    *channel->writer.queue_end = packet;
    channel->writer.queue_end = &packet->next;
    channel->writer.open = packet;
    channel->writer.used = 0;
    channel->writer.room = packet->room;
    return true;
}

bool channel_fits(const struct channel *channel, size_t size)
{
    return channel->writer.open && channel->writer.used + frame_size(size) <= channel->writer.room;
}

/* Both sides exchange `writer_waits`, so either the second look here finds the packet or the reader
 * finds the flag. */
bool channel_has_room(struct channel *channel)
{
    reclaim(channel);
    if (channel->writer.in_flight == channel->writer.capacity) {
        atomic_exchange(&channel->writer_waits, true);
        reclaim(channel);
    }
    return channel->writer.in_flight < channel->writer.capacity;
}

void channel_seal(struct channel *channel)
{
    if (channel->writer.open) {
        atomic_store_explicit(&channel->writer.open->published, channel->writer.used | SEALED,
                              memory_order_release);
        channel->writer.open = NULL;
    }
}

void *channel_write(struct channel *channel, uint32_t kind, size_t count, size_t size)
{
    if (!channel_fits(channel, size) && !open_packet(channel, frame_size(size))) {
        return NULL;
    }
    struct frame *frame = (struct frame *)(channel->writer.open->bytes + channel->writer.used);
    *frame = (struct frame){kind, (uint32_t)count, size};
    channel->writer.used += frame_size(size);
    return frame_payload(frame);
}

bool channel_publish(struct channel *channel)
{
    if (channel->writer.open) {
        atomic_store_explicit(&channel->writer.open->published, channel->writer.used,
                              memory_order_release);
    }
    while (channel->writer.queued && channel_has_room(channel)) {
        struct packet *packet = channel->writer.queued;
        channel->writer.queued = packet->next;
        if (!packet->next) {
            channel->writer.queue_end = &channel->writer.queued;
        }
        channel->writer.in_flight++;
        ck_ring_enqueue_spsc(&channel->outbound, channel->outbound_slots, packet);
    }
    return !channel->writer.queued;
}

/* ---- The reader's side ---- */

const struct frame *channel_peek(struct channel *channel, bool *freed)
{
    while (channel->reader.offset == channel->reader.limit) {
        if (!channel->reader.packet &&
            !ck_ring_dequeue_spsc(&channel->outbound, channel->outbound_slots,
                                  &channel->reader.packet)) {
            return NULL;
        }
        struct packet *packet = channel->reader.packet;
        size_t published = atomic_load_explicit(&packet->published, memory_order_acquire);
        channel->reader.limit = published & ~SEALED;
        if (channel->reader.offset < channel->reader.limit) {
            break;
        }
        if (!(published & SEALED)) {
            return NULL;
        }
        ck_ring_enqueue_spsc(&channel->returning, channel->returning_slots, packet);
        channel->reader.packet = NULL;
        channel->reader.offset = channel->reader.limit = 0;
        *freed |= atomic_exchange(&channel->writer_waits, false);
    }
    return (const struct frame *)(channel->reader.packet->bytes + channel->reader.offset);
}

void channel_pop(struct channel *channel, const struct frame *frame)
{
    channel->reader.offset += frame_size(frame->size);
}
