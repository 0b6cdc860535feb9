/* A workspace is a stack of resident pages of one size, linked through their first word. */
#pragma once

#include <faro/workspace.h>

/* The size of a huge page. */
constexpr size_t FARO_PAGE_BYTES = 2 << 20;

/* Takes over a mapped, aligned page. */
void faro_workspace_keep(faro_workspace *w, void *page);

/* Moves a kept page, without copying it, over the caller's mapping at `to`. */
[[nodiscard]] bool faro_workspace_move_page(faro_workspace *w, void *to);

/* Frees pages until no more than `bytes` are kept. */
void faro_workspace_trim(faro_workspace *w, size_t bytes);
