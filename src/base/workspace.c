#include "base/workspace.h"

#include <sys/mman.h>

void faro_workspace_keep(faro_workspace *w, void *page)
{
    *(void **)page = w->pages;
    w->pages = page;
    w->kept_bytes += FARO_PAGE_BYTES;
}

static void *pop(faro_workspace *w)
{
    void *page = w->pages;
    w->pages = *(void **)page;
    w->kept_bytes -= FARO_PAGE_BYTES;
    return page;
}

bool faro_workspace_move_page(faro_workspace *w, void *to)
{
    void *page = pop(w);
    if (mremap(page, FARO_PAGE_BYTES, FARO_PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to)
        return true;
    faro_workspace_keep(w, page);
    return false;
}

void faro_workspace_trim(faro_workspace *w, size_t bytes)
{
    while (w->kept_bytes > bytes)
        munmap(pop(w), FARO_PAGE_BYTES);
}

void faro_workspace_free(faro_workspace *workspace)
{
    faro_workspace_trim(workspace, 0);
}
