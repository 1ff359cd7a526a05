#include "damage.h"

#include <ftw.h>
#include <glob.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static char directory[] = "/tmp/weir-fuzz-XXXXXX";
static struct snapshot original;
static char original_name[sizeof "state/checkpoint-0000000001"];

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* Nothing here loses power, so nothing need wait for the disk. */
int fsync(int fd)
{
    return fd < 0 ? -1 : 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
    remove_tree(directory);
}

struct scratch_path scratch_path(const char *name)
{
    static bool is_made;
    if (!is_made) {
        require(mkdtemp(directory) && atexit(remove_scratch) == 0);
        is_made = true;
    }
    struct scratch_path path;
    require(snprintf(path.text, sizeof path.text, "%s/%s", directory, name) < (int)sizeof path);
    return path;
}

void make_empty_directory(const char *name)
{
    remove_tree(SCRATCH(name));
    require(mkdir(SCRATCH(name), 0700) == 0);
}

void snapshot_take(struct snapshot *snapshot, const char *name)
{
    FILE *file = fopen(SCRATCH(name), "rb");
    require(file);
    snapshot->size = fread(snapshot->bytes, 1, sizeof snapshot->bytes, file);
    require(feof(file) && fclose(file) == 0);
}

void snapshot_put(const struct snapshot *snapshot, const char *name)
{
    FILE *file = fopen(SCRATCH(name), "wb");
    require(file && fwrite(snapshot->bytes, 1, snapshot->size, file) == snapshot->size &&
            fclose(file) == 0);
}

void checkpoint_keep(void)
{
    glob_t found;
    require(glob(SCRATCH("state/checkpoint-*"), 0, NULL, &found) == 0);
    snprintf(original_name, sizeof original_name, "state/%s",
             basename(found.gl_pathv[found.gl_pathc - 1]));
    globfree(&found);
    snapshot_take(&original, original_name);
}

void checkpoint_damage(const uint8_t *changes, size_t size)
{
    static struct snapshot changed;
    changed = original;
    for (; size >= 3; changes += 3, size -= 3) {
        changed.bytes[(size_t)(changes[0] << 8 | changes[1]) % changed.size] += changes[2];
    }
    if (size == 0) {
        uint64_t checksum = XXH3_64bits(changed.bytes, changed.size - sizeof checksum);
        memcpy(changed.bytes + changed.size - sizeof checksum, &checksum, sizeof checksum);
    }
    make_empty_directory("state");
    snapshot_put(&changed, original_name);
}
