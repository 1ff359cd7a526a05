/* The test driver: runs a job's real tasks and channels on the calling thread, in an order drawn
 * from a seed, by a virtual clock. The same seed and calls give the same run.
 *
 *     weir_driver_start(job, seed);
 *     weir_push(input, &reading, 1);
 *     weir_driver_advance(job, weir_minutes(5));
 *     const alert *alerts = weir_collected(sink, &count);
 *
 * A push that must wait runs the job meanwhile. weir_job_wait runs it to its end, moving the clock
 * whenever only that can help, and fails it if nothing can. */
#ifndef WEIR_DRIVER_H
#define WEIR_DRIVER_H

#include <weir/time.h>

WEIR_BEGIN_DECLS

/* Takes the place of weir_job_start. The clock starts at 0, and no task runs yet. */
WEIR_API weir_status weir_driver_start(weir_job *job, uint64_t seed);

/* Gives one ready task one turn. Returns false if none is ready. */
WEIR_API bool weir_driver_step(weir_job *job);

/* Steps until no task is ready. */
WEIR_API weir_status weir_driver_settle(weir_job *job);

/* Settles, moves the clock forward, and settles again. */
WEIR_API weir_status weir_driver_advance(weir_job *job, weir_duration duration);

/* Moves the clock forward and runs nothing, as if the job had stalled. A callback may call it, to
 * stand for slow work. */
WEIR_API void weir_driver_stall(weir_job *job, weir_duration duration);

#define WEIR_ALL_TASKS SIZE_MAX

/* Holds the channel from a task of one operator to a task of the next. Whatever enters it waits
 * there, in order, until it is released. Its sender waits too once it is full. Fails the job if
 * there is no such channel. */
WEIR_API void weir_driver_hold(weir_stream *from, size_t from_task, weir_stream *to,
                               size_t to_task);
WEIR_API void weir_driver_release(weir_stream *from, size_t from_task, weir_stream *to,
                                  size_t to_task);

WEIR_END_DECLS

#endif
