#include "operators/window/session_tree.h"

enum { EARLIER, LATER };

/* A node's address, scrambled, is as good as a random number and takes no room. */
static uint64_t priority(const struct session_node *node)
{
    uint64_t bits = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ (bits >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
}

static int side_of(const struct session_node *node, const struct session_node *parent)
{
    return node->session.start > parent->session.start ? LATER : EARLIER;
}

void session_tree_insert(struct session_node **root, struct session_node *node)
{
    while (*root && priority(*root) > priority(node)) {
        root = &(*root)->children[side_of(node, *root)];
    }
    /* The node takes this place, and what was here is divided between its two sides. */
    struct session_node **ends[] = {&node->children[EARLIER], &node->children[LATER]};
    for (struct session_node *rest = *root; rest;) {
        int side = side_of(rest, node);
        *ends[side] = rest;
        ends[side] = &rest->children[!side];
        rest = *ends[side];
    }
    *ends[EARLIER] = *ends[LATER] = NULL;
    *root = node;
}

void session_tree_remove(struct session_node **root, const struct session_node *node)
{
    while (*root != node) {
        root = &(*root)->children[side_of(node, *root)];
    }
    /* Its two sides are zipped together in its place. */
    struct session_node *sides[] = {node->children[EARLIER], node->children[LATER]};
    while (sides[EARLIER] && sides[LATER]) {
        int side = priority(sides[LATER]) > priority(sides[EARLIER]) ? LATER : EARLIER;
        *root = sides[side];
        root = &sides[side]->children[!side];
        sides[side] = *root;
    }
    *root = sides[EARLIER] ? sides[EARLIER] : sides[LATER];
}

struct session_node *session_tree_find(struct session_node *root, weir_time time)
{
    struct session_node *found = NULL;
    while (root) {
        found = root->session.end >= time ? root : found;
        root = root->children[root->session.end >= time ? EARLIER : LATER];
    }
    return found;
}
