#include "base/backlog.h"

#include <pthread.h>
#include <string.h>

#include "base/arena.h"

struct br_backlog {
    br_arena arena;
    br_backlog_task *task;
    void *context;
    pthread_t thread;
    bool running;
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    size_t added, done;
    bool closing;
    br_error failure;
};

static void *work(void *argument)
{
    br_backlog *self = argument;
    br_error failure = {0};
    pthread_mutex_lock(&self->lock);
    while (self->done < self->added || !self->closing) {
        if (self->done == self->added) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        pthread_mutex_unlock(&self->lock);
        const bool failed = failure.status || self->task(self->context, self->done, &failure);
        pthread_mutex_lock(&self->lock);
        if (failed)
            self->failure = failure;
        self->done++;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

br_status br_backlog_create(br_backlog_task *task, void *context, br_backlog **out, br_error *err)
{
    br_backlog *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->task = task;
    self->context = context;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    const int code = pthread_create(&self->thread, NULL, work, self);
    self->running = code == 0;
    if (code) {
        br_backlog_destroy(self);
        return br_fail(err, BR_MEMORY, "cannot start a thread: %s", strerror(code));
    }
    *out = self;
    return BR_OK;
}

void br_backlog_destroy(br_backlog *backlog)
{
    if (!backlog)
        return;
    pthread_mutex_lock(&backlog->lock);
    backlog->closing = true;
    pthread_cond_broadcast(&backlog->changed);
    pthread_mutex_unlock(&backlog->lock);
    if (backlog->running)
        pthread_join(backlog->thread, NULL);
    pthread_cond_destroy(&backlog->changed);
    pthread_mutex_destroy(&backlog->lock);
    br_arena_free(&backlog->arena);
}

size_t br_backlog_next(const br_backlog *backlog)
{
    return backlog->added; /* only the caller changes it */
}

size_t br_backlog_done(br_backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    const size_t done = backlog->done;
    pthread_mutex_unlock(&backlog->lock);
    return done;
}

bool br_backlog_within(br_backlog *backlog, size_t most, bool wait)
{
    pthread_mutex_lock(&backlog->lock);
    while (wait && backlog->added - backlog->done > most)
        pthread_cond_wait(&backlog->changed, &backlog->lock);
    const bool within = backlog->added - backlog->done <= most;
    pthread_mutex_unlock(&backlog->lock);
    return within;
}

static br_status add_and_check(br_backlog *self, size_t count, br_error *err)
{
    pthread_mutex_lock(&self->lock);
    self->added += count;
    const br_status status = self->failure.status;
    if (status)
        *err = self->failure;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return status;
}

br_status br_backlog_add(br_backlog *backlog, br_error *err)
{
    return add_and_check(backlog, 1, err);
}

br_status br_backlog_finish(br_backlog *backlog, br_error *err)
{
    br_backlog_within(backlog, 0, true);
    return add_and_check(backlog, 0, err);
}
