/* Damages a true checkpoint as an input says.
 *
 * An input is a list of changes: two bytes of offset, and a byte to add there. Unless there is a
 * byte left over, the checksum is then made good, so that the change gets as far as the
 * operators. */
#ifndef WEIR_TESTS_DAMAGE_H
#define WEIR_TESTS_DAMAGE_H

#include "fuzz.h"

struct snapshot {
    uint8_t bytes[1 << 16];
    size_t size;
};

/* A name in a directory that is removed at exit. Each is as long in one run as in the next, so an
 * offset keeps its meaning. */
struct scratch_path {
    char text[64];
};

struct scratch_path scratch_path(const char *name);

#define SCRATCH(name) scratch_path(name).text

/* Here and below, a name is one for scratch_path. */
void make_empty_directory(const char *name);

void snapshot_take(struct snapshot *snapshot, const char *name);
void snapshot_put(const struct snapshot *snapshot, const char *name);

/* Keeps the latest checkpoint in SCRATCH("state"). */
void checkpoint_keep(void);

/* Makes that the only one there, with these changes. */
void checkpoint_damage(const uint8_t *changes, size_t size);

#endif
