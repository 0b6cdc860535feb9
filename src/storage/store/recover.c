#include "storage/store/recover.h"

#include "storage/disk_list.h"
#include "storage/disk_state.h"
#include "storage/store/archive.h"
#include "storage/store/table.h"

#include <faro/log.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct scan {
    faro_store *store;
    size_t root;
} scan;

/* Such a failure says nothing about the file or the root on which it happened. */
static bool is_of_the_process(const faro_error *err)
{
    return err->status == FARO_ERR_NO_MEMORY || err->os_error == EMFILE || err->os_error == ENFILE;
}

static faro_status read_trailer(faro_trailer *out, const faro_disk_file *found, faro_error *err)
{
    uint8_t bytes[FARO_TRAILER_BYTES];
    if (found->size_bytes < sizeof bytes)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s is cut short", found->path);
    faro_file file;
    FARO_TRY(faro_file_open(&file, found->path, O_RDONLY | O_NOFOLLOW, err));
    faro_status rc =
        faro_file_read(&file, found->size_bytes - sizeof bytes, bytes, sizeof bytes, err);
    faro_file_close(&file);
    if (rc == FARO_OK && !faro_trailer_decode(out, bytes, found->name, found->size_bytes))
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s has no sound trailer", found->path);
    return rc;
}

/* A file whose trailer could not be read has no time, and may yet prove to be the later one. */
static void discard_if_older(faro_store *s, const char *name, const faro_block_file *file)
{
    if (file->written_ns > 0)
        faro_archive_discard(s->archive, name, file);
}

/* Two roots hold one name if it was put again while the first was missing, or a crash came between
 * a rewrite and the deletion of the old file. The later file wins. */
static void adopt(faro_store *s, faro_stored_block *b, const faro_trailer *trailer,
                  faro_block_file file)
{
    if (b->stored && b->file.written_ns >= file.written_ns) {
        discard_if_older(s, b->name, &file);
        return;
    }
    if (b->stored)
        discard_if_older(s, b->name, &b->file);
    b->stored = b->acknowledged = true;
    b->unidentified = trailer->written_ns == 0;
    b->tell_master = trailer->tell_master;
    b->level = trailer->level;
    b->content = trailer->content;
    faro_table_set_file(s, b, file);
}

static faro_status recover_block(const scan *at, const faro_disk_file *found, faro_error *err)
{
    faro_store *s = at->store;
    faro_trailer trailer = {};
    if (read_trailer(&trailer, found, err) != FARO_OK) {
        if (is_of_the_process(err))
            return err->status;
        faro_log(FARO_LOG_STORE, FARO_LOG_ERROR, "Block %s is damaged: %s", found->name,
                 err->message);
        trailer = (faro_trailer){.level = {FARO_LEVEL_DISK, 1}};
    }
    if (faro_disk_charge(s->disk, found->size_bytes, err) != FARO_OK)
        return faro_error_prefix(err, FARO_ERR_LIMIT, "the store holds more than its disk limit");
    faro_stored_block *b;
    FARO_TRY(faro_table_lock_or_add(s, found->name, FARO_LOCK_WRITE, &b, err));
    adopt(s, b, &trailer,
          (faro_block_file){.present = true,
                            .content = trailer.content,
                            .charged_bytes = found->size_bytes,
                            .root = at->root,
                            .written_ns = trailer.written_ns});
    faro_table_unlock(s, b);
    return FARO_OK;
}

static faro_status visit(void *context, const faro_disk_file *found, faro_error *err)
{
    const scan *at = context;
    faro_path expected;
    faro_archive_path(at->store->archive, at->root, found->name, &expected);
    if (strcmp(found->path, expected.text) == 0)
        return recover_block(at, found, err);
    bool is_temp = found->block && found->block->kind == FARO_BLOCK_TEMP_LOCAL;
    if (!is_temp || unlink(found->path) != 0)
        faro_log(FARO_LOG_STORE, FARO_LOG_WARN, "Ignoring %s, which is not a block", found->path);
    return FARO_OK;
}

faro_status faro_store_recover(faro_store *s, faro_error *err)
{
    size_t roots = faro_disk_directory_count(s->disk);
    size_t failures = 0;
    for (size_t root = 0; root < roots; root++) {
        const char *directory = faro_disk_directory(s->disk, root);
        faro_status rc = faro_directory_list_files(directory, visit, &(scan){s, root}, err);
        if (rc == FARO_OK)
            continue;
        if (rc == FARO_ERR_LIMIT || is_of_the_process(err) || ++failures == roots)
            return rc;
        faro_log(FARO_LOG_STORE, FARO_LOG_ERROR, "Blocks in %s may be missing: %s", directory,
                 err->message);
    }
    faro_log(FARO_LOG_STORE, FARO_LOG_INFO, "Found %u blocks of %" PRIu64 " bytes on disk",
             HASH_COUNT(s->blocks), s->disk_bytes);
    return FARO_OK;
}
