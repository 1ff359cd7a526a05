/* What the tests of checkpoints share, on top of the core's fixture. A kill is weir_job_free. */
#ifndef CHECKPOINT_SUPPORT_H
#define CHECKPOINT_SUPPORT_H

#include "tests/core/fixture.h"

/* Kills the job, and makes a new one with the test's checkpoint directory, which takes a checkpoint
 * only when asked. */
void begin_run(size_t workers);

const char *checkpoint_directory(void);

/* It lasts until the next call. */
const char *checkpoint_path(uint64_t number);

/* Empties the directory and the ledgers. */
void start_over(void);

/* The names in the directory, and a hash of them with their contents. */
const char *directory_names(void);
uint64_t directory_hash(void);

/* The caller frees it. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const char *bytes, size_t size);

/* Asks for a checkpoint, and settles. */
void take_checkpoint(void);

/* Drains the job, and waits for it. */
void suspend(void);

#define expect_figure(figure, value) ck_assert_uint_eq(weir_checkpoint_stat(job, figure), value)

/* An output that outlasts runs, and takes back what came after the checkpoint. A run's ledgers are
 * numbered in the order in which they are made. */
enum { RESULTS, LATE, MOST_LEDGERS = 16 };
weir_stream *to_ledger(weir_stream *stream);
size_t ledger_count(void);

/* The sorted lines from `first` on. They last until the next call. */
const char *ledger_from(size_t ledger, size_t first);
size_t ledger_length(size_t ledger);

#define expect_ledger(ledger, text) ck_assert_str_eq(ledger_from(ledger, 0), text)

/* Adds a count, and sends the RESULTS and the LATE records to ledgers. */
weir_stream *recorded(weir_stream *window);

/* A recorded tumbling window of ten seconds per sensor. */
weir_stream *record_tens(weir_stream *stream);

#endif
