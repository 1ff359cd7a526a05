/* The formats' decoders and encoders, for a transport of your own that carries one row in each
 * message. These are in the weir_formats component, and its setters apply to their streams. */
#ifndef WEIR_MESSAGES_H
#define WEIR_MESSAGES_H

#include <weir/formats.h>
#include <weir/source.h>
#include <weir/transform.h>

WEIR_BEGIN_DECLS

/* ---- Reading ---- */

/* As weir_from_callback. A message is a JSON object in UTF-8 or, after weir_set_headerless with
 * their names, a row of CSV. Nothing is guessed: the delimiter is a comma unless it is set. */
WEIR_API weir_stream *weir_from_messages(weir_job *job, const weir_type *type,
                                         weir_source_mode mode, size_t splits, weir_read_fn *read,
                                         void *user);

/* Leaves `field` zero, for the read callback to fill. */
WEIR_API void weir_omit_field(weir_stream *source, const char *field);

/* One thread at a time may use a decoder. */
typedef struct weir_decoder weir_decoder;

/* For a job that has started. On failure the job has the error and the result is NULL. */
WEIR_API weir_decoder *weir_decoder_new(weir_stream *source);
WEIR_API void weir_decoder_free(weir_decoder *decoder);

/* All of it lasts until the decoder's next call, and none of it points into the messages. */
typedef struct {
    void *records; /* One for each of the first `count` messages. */
    size_t count;
    weir_str reason; /* If `count` is 0: why the first is bad. Empty if it is blank. */
} weir_decoded;

/* Decodes as many of the messages as it conveniently can, from the first. `count` is at least 1. */
WEIR_API weir_decoded weir_decode(weir_decoder *decoder, const weir_str *messages, size_t count);

/* Says that every split of a replayed source has been read to its end, for weir_was_cut_short. If
 * this run read it `whole`, a JSON member that was in no message fails the job, as a typo. */
WEIR_API void weir_end_messages(weir_stream *source, bool whole);

/* ---- Writing ---- */

/* As weir_to_callback. The format is CSV or TSV, with no header, or by default JSON. */
WEIR_API weir_stream *weir_to_messages(weir_stream *stream, weir_format format,
                                       weir_batch_fn *write, void *user);

/* One thread at a time may use an encoder. */
typedef struct weir_encoder weir_encoder;

/* Make it once the first record has come. On failure the job has the error and this is NULL. */
WEIR_API weir_encoder *weir_encoder_new(weir_stream *sink);
WEIR_API void weir_encoder_free(weir_encoder *encoder);

/* The record's message, which has no line end and lasts until the next call. If it is missing, the
 * job has an error. */
WEIR_API weir_str weir_encode(weir_encoder *encoder, const void *record);

WEIR_END_DECLS

#endif
