#include "overwrite.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <zlib.h>

#include "command.h"

#define PAGE_OPENING "<!doctype html"

static const struct {
    const char *what;
    const char *extension;
    const char *openings[2];
} documents[] = {
    [DOCUMENT_PAGE] = {"a page", ".html", {PAGE_OPENING}},
    [DOCUMENT_TRACE] = {"a trace", ".html", {PAGE_OPENING, "{\"type\":\"trace\""}},
    [DOCUMENT_METRICS] = {"statistics", ".prom", {"# HELP weir_"}},
    [DOCUMENT_DOT] = {"a drawing", ".dot", {"digraph "}},
};

bool is_same_file(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return path && other && stat(path, &first) == 0 && stat(other, &second) == 0 &&
           S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool starts_like(const char *path, enum document document)
{
    char start[32] = "";
    gzFile file = gzopen(path, "re");
    if (!file) {
        return false;
    }
    gzread(file, start, sizeof start - 1);
    gzclose(file);
    for (size_t i = 0; i < sizeof documents->openings / sizeof *documents->openings; i++) {
        const char *opening = documents[document].openings[i];
        if (opening && strncasecmp(start, opening, strlen(opening)) == 0) {
            return true;
        }
    }
    return false;
}

bool may_overwrite(const char *option, const char *path, enum document document)
{
    struct stat status;
    if (!path || strcmp(path, "-") == 0 || is_same_file(path, "/dev/stdout") ||
        is_same_file(path, "/dev/stderr") || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size == 0) {
        return true;
    }
    const char *extension = strrchr(path, '.');
    return (extension && strcasecmp(extension, documents[document].extension) == 0) ||
           starts_like(path, document) ||
           complain("--%s would write over %s, which is not %s and may be an input (name another "
                    "file, or remove it)",
                    option, path, documents[document].what);
}
