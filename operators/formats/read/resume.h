/* A reader's part in checkpoints.
 *
 * A split's position is a place in its text, between two rows. The bytes that have been read, which
 * run ahead of that, are saved as a fingerprint, by which a later run knows its input for the same.
 * What was sniffed from a file's head is not saved, because the same head gives it again. */
#ifndef WEIR_FORMATS_RESUME_H
#define WEIR_FORMATS_RESUME_H

#include "operators/formats/read/input.h"

/* A save hook, whose `user` is the reader. */
void reader_save(weir_context *context, uint64_t number, void *user);

/* Takes up what the checkpoint has, if there is one, before any input starts. Fails the job if a
 * file is not as it was. */
void reader_resume(struct text_reader *reader);

/* In a read: notes that the rows up to `offset` have been given, or all of them. */
void input_note_position(const struct input *input, weir_context *context, uint64_t offset);
#define INPUT_ENDED UINT64_MAX

#endif
