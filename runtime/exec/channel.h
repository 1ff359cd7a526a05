/* A bounded, lock-free channel from one writer to one reader.
 *
 * It carries frames: batches and marks, in one order. Frames are packed into packets. A ring takes
 * packets to the reader and another brings them back, so a steady flow allocates nothing. The
 * writer may go on filling a packet that the reader has begun, so publishing often wastes no room.
 *
 * Writing never fails for lack of room: packets beyond the bound queue on the writer's side, and it
 * is for the writer to stop making more. The channel wakes nobody; its users do. */
#ifndef RUNTIME_CHANNEL_H
#define RUNTIME_CHANNEL_H

#include <weir/type.h>

#include "runtime/base/memory.h"
#include "runtime/exec/ring.h"

struct frame {
    alignas(WEIR_MAX_ALIGNMENT) uint32_t kind;
    uint32_t count;
    size_t size; /* Of the payload, which follows. */
};

static inline void *frame_payload(const struct frame *frame)
{
    return (void *)(frame + 1);
}

struct channel {
    alignas(CACHE_LINE) ck_ring_t outbound;
    alignas(CACHE_LINE) ck_ring_t returning;
    _Atomic bool writer_waits;
    ck_ring_buffer_t *outbound_slots, *returning_slots;

    struct {
        alignas(CACHE_LINE) struct packet *open;
        size_t used, room;
        struct packet *queued, **queue_end; /* Not yet in the ring. The open one may be the last. */
        struct packet *spare;
        size_t spare_count, in_flight, capacity, packet_size, next_size;
        struct memory *memory;
    } writer;

    struct {
        alignas(CACHE_LINE) struct packet *packet;
        size_t offset, limit;
    } reader;
};

/* At most `capacity` packets are with the reader. They come from `memory`, which is the writer's.
 * Returns NULL when out of memory. */
struct channel *channel_new(struct memory *memory, size_t capacity, size_t packet_size);

/* ---- The writer's side ---- */

/* Whether the open packet has room for a frame with `size` bytes of payload. */
bool channel_fits(const struct channel *channel, size_t size);

/* Whether a new packet could go to the reader at once. */
bool channel_has_room(struct channel *channel);

/* Closes the open packet, so that the next frame starts another. */
void channel_seal(struct channel *channel);

/* Adds a frame and returns its payload, to be filled before the next call. NULL when out of
 * memory. */
void *channel_write(struct channel *channel, uint32_t kind, size_t count, size_t size);

/* Shows the reader all that the bound allows, and returns whether that was everything. */
bool channel_publish(struct channel *channel);

/* ---- The reader's side ---- */

/* The next frame, or NULL. Sets `*freed` if it gave a packet back to a writer that had found no
 * room. */
const struct frame *channel_peek(struct channel *channel, bool *freed);

/* Passes the frame that was peeked. It stays valid until the next peek. */
void channel_pop(struct channel *channel, const struct frame *frame);

#endif
