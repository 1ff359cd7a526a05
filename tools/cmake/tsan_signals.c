/* Linked into programs that are built with ThreadSanitizer.
 *
 * TSan sets up a thread's table of pending signals at its first blocking call, and the runtime that
 * comes with gcc 12 loses a signal that arrives meanwhile. So the main thread makes such a call
 * before there is any handler. */
#include <poll.h>
#include <stddef.h>

__attribute__((constructor)) static void prepare_for_signals(void)
{
    poll(NULL, 0, 0);
}
