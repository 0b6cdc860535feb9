#include "storage/store/files.h"
#include "storage/store/memory.h"
#include "storage/store/store.h"
#include "storage/store/table.h"

#include <stdlib.h>
#include <unistd.h>

static faro_status load(faro_resident *out, const faro_store *s, const faro_stored_block *b,
                        faro_error *err)
{
    faro_resident bytes;
    FARO_TRY(faro_resident_allocate(&bytes, b->file.content.size_bytes, err));
    faro_status rc = faro_files_read(s, b, bytes.data, err);
    if (rc == FARO_OK && !faro_store_keeps_values(s, b->level)) {
        *out = bytes;
        return FARO_OK;
    }
    if (rc == FARO_OK)
        rc = faro_resident_decode(out, s, (faro_bytes){bytes.data, bytes.size_bytes}, err);
    faro_resident_free(s, &bytes);
    return rc;
}

static bool reserve(faro_store *s, const faro_stored_block *b, uint64_t size_bytes,
                    const faro_get_options *options)
{
    faro_error ignored; /* The block can still be read from disk. */
    return (b->level.flags & FARO_LEVEL_MEMORY) && !options->leave_on_disk &&
           faro_memory_reserve(s, b, size_bytes, options->task, &ignored) == FARO_OK;
}

static void show(faro_view *view, faro_resident copy)
{
    if (copy.as_values)
        view->values = copy.data;
    else
        view->bytes = (faro_bytes){copy.data, copy.size_bytes};
}

static faro_status show_file(faro_view *view, faro_error *err)
{
    faro_file file;
    FARO_TRY(faro_files_open_checked(view->store, view->block, &file, err));
    view->fd = file.fd;
    free(file.path);
    return FARO_OK;
}

/* Room for bytes is found before they are read, but the size of values is known only afterwards. */
static faro_status show_from_disk(faro_view *view, const faro_get_options *options, faro_error *err)
{
    faro_store *s = view->store;
    faro_stored_block *b = view->block;
    bool as_values = faro_store_keeps_values(s, b->level);
    bool reserved = !as_values && reserve(s, b, b->file.content.size_bytes, options);
    if (!reserved && options->as_file)
        return show_file(view, err);

    faro_resident copy = {};
    faro_status rc = load(&copy, s, b, err);
    if (rc != FARO_OK && reserved)
        faro_memory_unreserve(s, b, b->file.content.size_bytes);
    FARO_TRY(rc);
    if (reserved || (as_values && reserve(s, b, copy.size_bytes, options)))
        copy = faro_memory_install(s, b, copy);
    else
        view->owned = copy.data;
    show(view, copy);
    return FARO_OK;
}

faro_status faro_view_open(faro_view *out, faro_store *s, faro_stored_block *b,
                           const faro_get_options *options, faro_error *err)
{
    faro_view view = {.fd = -1, .store = s, .block = b};
    faro_resident copy = faro_memory_use(s, b);
    if (copy.present)
        show(&view, copy);
    else
        FARO_TRY(show_from_disk(&view, options, err));
    view.info = faro_table_info(s, b);
    *out = view;
    return FARO_OK;
}

faro_status faro_store_get(faro_store *store, const char *name, const faro_get_options *options,
                           faro_view *out, faro_error *err)
{
    *out = (faro_view){};
    faro_stored_block *b = faro_table_lock(store, name, FARO_LOCK_READ);
    if (!b)
        return faro_error_set(err, FARO_ERR_NOT_FOUND, "there is no block %s", name);
    faro_status rc = faro_view_open(out, store, b, options ? options : &(faro_get_options){}, err);
    if (rc != FARO_OK)
        faro_table_unlock(store, b);
    return rc;
}

void faro_view_release(faro_view *view)
{
    if (!view->block)
        return;
    if (view->fd >= 0)
        close(view->fd);
    if (view->owned)
        faro_resident_free(view->store,
                           &(faro_resident){.as_values = view->values, .data = view->owned});
    faro_table_unlock(view->store, view->block);
    *view = (faro_view){};
}
