/* Queues the library's log lines for Java to collect. A line can be logged while an array is
 * pinned, when calling the JVM is forbidden. */
#include "glue.h"

#include <faro/log.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef struct queued_line {
    char level;
    char text[1023];
} queued_line;

/* A full queue keeps its oldest lines, which name the first cause. */
static struct {
    pthread_mutex_t lock;
    size_t first, count;
    queued_line lines[64];
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void enqueue(void *, faro_log_component, faro_log_level level, const char *text)
{
    pthread_mutex_lock(&queue.lock);
    if (queue.count < GLUE_COUNT(queue.lines)) {
        queued_line *line = &queue.lines[(queue.first + queue.count++) % GLUE_COUNT(queue.lines)];
        line->level = (char)level;
        (void)snprintf(line->text, sizeof line->text, "%s", text);
    }
    pthread_mutex_unlock(&queue.lock);
}

static jbyteArray next_line(JNIEnv *env, jclass)
{
    queued_line line;
    pthread_mutex_lock(&queue.lock);
    bool found = queue.count > 0;
    if (found) {
        line = queue.lines[queue.first];
        queue.first = (queue.first + 1) % GLUE_COUNT(queue.lines);
        queue.count--;
    }
    pthread_mutex_unlock(&queue.lock);
    return found ? glue_new_bytes(env, &line, sizeof line.level + strlen(line.text)) : nullptr;
}

bool glue_register_log(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {GLUE_METHOD("nextLogLine", "()[B", next_line)};
    faro_log_set_sink(enqueue, nullptr);
    return (*env)->RegisterNatives(env, native, methods, GLUE_COUNT(methods)) == JNI_OK;
}
