#include "job/progress.h"

#include "frame/buffer.h"
#include "frame/message.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

constexpr double REDRAW_SECONDS = 0.1;
constexpr int BAR_WIDTH = 30;

static struct {
    const char *label; /* nullptr if nothing is to be drawn. */
    uint64_t total_bytes;
    _Atomic uint64_t done_bytes;
    _Atomic double drawn_at;
    atomic_bool is_drawn;
} bar;

double progress_seconds(void)
{
    static struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (start.tv_sec == 0 && start.tv_nsec == 0)
        start = now;
    return (double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9;
}

void progress_begin(const char *label, uint64_t total_bytes)
{
    bar.label = isatty(STDERR_FILENO) ? label : nullptr;
    bar.total_bytes = total_bytes;
    bar.done_bytes = 0;
}

/* The cursor is left at the start of the line, so that a message simply replaces the bar. */
static void draw(uint64_t done_bytes)
{
    static const char cells[] = "##############################                              ";
    if (bar.total_bytes == 0) {
        fprintf(stderr, "%-8s %s\033[K\r", bar.label, cli_format_size(done_bytes).text);
    } else {
        int percent = (int)cli_min(100 * done_bytes / bar.total_bytes, 100);
        fprintf(stderr, "%-8s [%.*s] %3d%%\033[K\r", bar.label, BAR_WIDTH,
                cells + BAR_WIDTH - percent * BAR_WIDTH / 100, percent);
    }
    fflush(stderr);
    bar.is_drawn = true;
}

void progress_add(uint64_t bytes)
{
    if (!bar.label)
        return;
    uint64_t done_bytes = bar.done_bytes += bytes;
    double now = progress_seconds(), last = bar.drawn_at;
    if (now - last >= REDRAW_SECONDS && atomic_compare_exchange_strong(&bar.drawn_at, &last, now))
        draw(done_bytes);
}

void progress_end(void)
{
    if (bar.is_drawn) {
        fputs("\033[K", stderr);
        fflush(stderr);
    }
    bar.label = nullptr;
    bar.is_drawn = false;
}
