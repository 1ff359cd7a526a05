#ifndef RUNTIME_WAKER_H
#define RUNTIME_WAKER_H

/* Something that sleeps, embedded in it. `wake` is safe in any thread or signal handler. */
struct waker {
    void (*wake)(struct waker *waker);
    struct waker *next; /* For the job's list of those that a drain or a stop must wake. */
};

#endif
