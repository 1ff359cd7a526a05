/* A temporary directory, for checkpoints. */
#ifndef CHECKPOINT_DIRECTORY_H
#define CHECKPOINT_DIRECTORY_H

/* The name lasts until the next call. */
const char *make_directory(void);

/* Removes it, with all that is in it. */
void remove_directory(const char *path);

#endif
