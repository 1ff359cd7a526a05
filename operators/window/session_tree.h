/* A key's earlier sessions, in order of time. There are seldom any, but a file that runs backwards
 * can give one key millions, so they form a treap. */
#ifndef OPERATORS_SESSION_TREE_H
#define OPERATORS_SESSION_TREE_H

#include "runtime/base/base.h"

/* Its block follows it. */
struct session {
    weir_time start, end;
};

static inline char *session_block(struct session *session)
{
    return (char *)(session + 1);
}

/* Sessions in one tree never touch, so one may be widened in place as long as that stays true. */
struct session_node {
    struct session_node *children[2];
    struct session session;
};

void session_tree_insert(struct session_node **root, struct session_node *node);
void session_tree_remove(struct session_node **root, const struct session_node *node);

/* The first session that ends at or after `time`, or NULL. */
struct session_node *session_tree_find(struct session_node *root, weir_time time);

#endif
