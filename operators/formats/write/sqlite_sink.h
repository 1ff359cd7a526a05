/* What the two halves of the SQLite sink share. */
#ifndef WEIR_FORMATS_SQLITE_SINK_H
#define WEIR_FORMATS_SQLITE_SINK_H

#include <sqlite3.h>

#include "operators/formats/write/writer.h"

/* Runs statements, formatted as by sqlite3_mprintf. A failure becomes the job's error. */
bool sqlite_execute(struct writer *writer, const char *format, ...);

/* ---- With checkpoints. Each is called within a transaction. ---- */

/* Sets `filled_table`: to the one that the checkpoint names, if it still has its rows, or else
 * to one that holds nothing to lose. */
void sqlite_choose_table(struct writer *writer);

/* Notes in the writer's mark how the table ends. */
void sqlite_mark_table(struct writer *writer);

/* Deletes the rows that came after the mark. */
void sqlite_cut_back(struct writer *writer);

/* Has a draft take the place of the table. */
bool sqlite_promote_draft(struct writer *writer);

#endif
