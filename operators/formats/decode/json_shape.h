/* A short cut for JSON lines that differ from an earlier one only in their scalars, as most do:
 *
 *     {"ts":1700000040000,"key":"k7","pos":{"x":1.5}}$
 *     ------             -------    -----------   ---     the same bytes in every line
 *
 * Such a line is valid if its scalars are, and has each member in the same place. simdjson remains
 * the judge: it checks the first line, says where the members are, and gets every line with
 * anything unusual in it. */
#ifndef WEIR_FORMATS_JSON_SHAPE_H
#define WEIR_FORMATS_JSON_SHAPE_H

#include "operators/formats/text/json_parser.h"

#define MOST_SCALARS 128
#define MOST_MEMBERS 64

struct json_shape {
    size_t scalar_count;
    weir_str frame[MOST_SCALARS + 1]; /* What comes before each scalar, and after the last. */
    bool wanted[MOST_SCALARS];
    size_t places[MOST_MEMBERS];            /* Which scalar each member is. */
    struct value scalars[MOST_SCALARS + 1]; /* Of the last line. The extra one is absent. */
    weir_str spellings[MOST_SCALARS];       /* Of those that are reals. */
};

/* Learns the shape of `line`, which includes its line end and must outlast the shape. Fails if it
 * is no valid object, or a member is not a scalar. Overwrites the members' values. */
bool json_shape_learn(struct json_shape *shape, struct json_parser *parser, weir_str line,
                      struct json_member *members, size_t count);

/* If `text` starts with a line of this shape, sets its scalars and returns the line's
 * length with its end. Otherwise returns 0. The text is UTF-8, padded, and ends with a line end. */
size_t json_shape_match(struct json_shape *shape, weir_str text);

#endif
