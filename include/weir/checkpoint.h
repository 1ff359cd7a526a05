/* Checkpoints: a job that is started again goes on from where it was, at any parallelism.
 *
 * A checkpoint holds each split's position and watermark, the state of every window, join and
 * process function, and the statistics. Your process states and accumulators are saved as the plain
 * bytes that they are, so they must hold no pointers; nor may a record, outside its string
 * fields. */
#ifndef WEIR_CHECKPOINT_H
#define WEIR_CHECKPOINT_H

#include <weir/context.h>

WEIR_BEGIN_DECLS

/* Takes a checkpoint in `directory`, which is made if need be, `interval` after each one and when
 * the job ends. If the directory has one already, the job resumes from it. A drain then leaves open
 * windows open for the next run. Call it before building the graph.
 *
 * The start fails, and changes nothing, if the checkpoint is of a different job or a newer format,
 * or if another job is using the directory. */
WEIR_API void weir_job_set_checkpoints(weir_job *job, const char *directory,
                                       weir_duration interval);
WEIR_API bool weir_job_has_checkpoints(const weir_job *job);

/* Asks for a checkpoint as soon as possible. Safe in any thread or signal handler. */
WEIR_API void weir_job_request_checkpoint(weir_job *job);

/* Checkpoints are numbered from 1, through all runs of the job. Each figure is 0 until there is
 * one. */
typedef enum {
    WEIR_CHECKPOINT_RESUMED,       /* The number of the one that this run started from. */
    WEIR_CHECKPOINT_FINISHED,      /* 1 if the job had finished by then, and so does nothing. */
    WEIR_CHECKPOINT_LATEST,        /* The number of the latest that is safely on disk. */
    WEIR_CHECKPOINT_BYTES,         /* Its size. */
    WEIR_CHECKPOINT_LONGEST_PAUSE, /* The most nanoseconds that a task has taken to save. */
} weir_checkpoint_stat_kind;

/* From WEIR_JOB_STARTING on. Any thread may ask. */
WEIR_API uint64_t weir_checkpoint_stat(const weir_job *job, weir_checkpoint_stat_kind figure);

/* Says which damaged checkpoints were passed over for an earlier one, or is "". */
WEIR_API const char *weir_checkpoint_notice(const weir_job *job);

/* Adds a line to the identity by which a checkpoint is known to be of this job: a path, an
 * option, or a version of your own code. The graph, its types and its settings are there
 * already. */
WEIR_API void weir_add_identity(weir_stream *stream, const char *format, ...) WEIR_PRINTF(2);

/* Refuses the job if it has checkpoints, because this operator cannot take part, for `reason`. */
WEIR_API void weir_forbid_checkpoints(weir_stream *stream, const char *reason);

/* ---- Sources ----
 *
 * A replayed source that does nothing here is read again from its start, and the records and
 * rejections that it gave before are dropped. One that says where it is goes on from there, and
 * only those that it gave after that are dropped. A live source must say how it resumes, or the job
 * is refused. */

/* In a read callback: where the split stands after this read's records. The bytes are copied. */
WEIR_API void weir_note_position(weir_context *context, const void *position, size_t size);

/* Declares that a live source resumes from weir_saved_position, or has nothing to resume from. A
 * source of either kind that declares it may have more splits than it had. If it had ended, a
 * replay leaves those unread, and a live source is refused. */
WEIR_API void weir_set_resumable(weir_stream *source);

/* From WEIR_JOB_STARTING on: the position that a split had, whose `data` is NULL if it had none.
 * Splits from weir_add_split are there under the numbers that they had, all below
 * weir_saved_splits. */
WEIR_API weir_str weir_saved_position(const weir_stream *source, size_t split);
WEIR_API size_t weir_saved_splits(const weir_stream *source);

/* ---- Sinks, and other state that belongs to a task ---- */

/* Has each task of an operator that was given a callback call `save` between batches, when
 * checkpoint `number` passes it, and once more after its last record. That last state stands in
 * every checkpoint from `number` on. A sink should make what it has written durable, or prepare it
 * for a commit. */
typedef void weir_save_fn(weir_context *context, uint64_t number, void *user);
WEIR_API void weir_on_save(weir_stream *stream, weir_save_fn *save);

/* In that hook: adds bytes to the task's saved state. */
WEIR_API void weir_save_state(weir_context *context, const void *bytes, size_t size);

/* From WEIR_JOB_STARTING on: what each task saved in the checkpoint that the job resumes from.
 * There are as many as the operator had tasks then, and none in a first run. The bytes may be
 * unaligned. */
WEIR_API size_t weir_saved_tasks(const weir_stream *stream);
WEIR_API weir_str weir_saved_state(const weir_stream *stream, size_t task);

/* The time to commit is WEIR_JOB_CHECKPOINTED, of weir_job_on. A crash can come just before it, so
 * commit at WEIR_JOB_STARTING too, whatever weir_saved_state says was prepared. */

WEIR_END_DECLS

#endif
