/* The only way in which ck_ring.h is included.
 *
 * Its indices are given acquire and release ordering in place of volatile accesses and fences. On
 * x86 the code is the same. On arm64 it closes a gap between reading a slot and freeing it, and
 * everywhere it lets ThreadSanitizer see the ordering. */
#ifndef RUNTIME_RING_H
#define RUNTIME_RING_H

#include <ck_pr.h>

#undef ck_pr_load_uint
#undef ck_pr_store_uint
#define ck_pr_load_uint(p) __atomic_load_n((p), __ATOMIC_ACQUIRE)
#define ck_pr_store_uint(p, v) __atomic_store_n((p), (v), __ATOMIC_RELEASE)

#include <ck_ring.h>

#endif
