#include "job/stages.h"

#include <stdlib.h>

typedef struct helper {
    pthread_t id;
    void (*work)(void *context, size_t thread);
    void *context;
    size_t thread;
} helper;

static void *help(void *self)
{
    const helper *h = self;
    h->work(h->context, h->thread);
    return nullptr;
}

/* Work is taken from a queue, so a thread that cannot be had only makes the job slower. */
void job_parallel(size_t threads, void (*work)(void *context, size_t thread), void *context)
{
    helper *helpers = threads > 1 ? calloc(threads - 1, sizeof *helpers) : nullptr;
    size_t started = 0;
    for (; helpers && started + 1 < threads; started++) {
        helper *h = &helpers[started];
        *h = (helper){.work = work, .context = context, .thread = started + 1};
        if (pthread_create(&h->id, nullptr, help, h) != 0)
            break;
    }
    work(context, 0);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i].id, nullptr);
    free(helpers);
}
