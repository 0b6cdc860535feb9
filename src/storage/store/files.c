#include "storage/store/files.h"

#include "storage/disk_state.h"
#include "storage/store/archive.h"
#include "storage/store/table.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static faro_status path_of(const faro_store *s, const faro_stored_block *b, faro_path *out,
                           faro_error *err)
{
    if (!s->archive)
        return faro_disk_find(s->disk, b->name, out, err);
    faro_archive_path(s->archive, b->file.root, b->name, out);
    return FARO_OK;
}

static faro_status write_plain(faro_store *s, faro_stored_block *b, faro_source *source,
                               faro_error *err)
{
    /* Publishing gives back what the old file holds, which is too little if it was cut or lost. */
    faro_path path;
    FARO_TRY(path_of(s, b, &path, err));
    uint64_t lost_bytes = b->file.charged_bytes;
    if (b->file.present)
        lost_bytes -= faro_min(lost_bytes, faro_disk_charge_of(s->disk, path.text));
    uint64_t size_bytes = source->content.size_bytes;
    faro_temp_file own = {};
    faro_status rc = FARO_OK;
    if (!source->temp) {
        rc = faro_temp_file_create_for(&own, s->disk, b->name, err);
        if (rc == FARO_OK)
            rc = faro_temp_file_append(&own, source->data, size_bytes, err);
    }
    if (rc == FARO_OK)
        rc = faro_temp_file_publish(source->temp ? source->temp : &own, b->name, err);
    faro_temp_file_close(&own);
    FARO_TRY(rc);
    faro_disk_release(s->disk, lost_bytes);
    faro_block_file file = {
        .present = true, .content = source->content, .charged_bytes = size_bytes};
    faro_table_set_file(s, b, file);
    return FARO_OK;
}

faro_status faro_files_write(faro_store *s, faro_stored_block *b, faro_level level,
                             faro_source *source, faro_error *err)
{
    if (!s->archive)
        return write_plain(s, b, source, err);
    faro_block_file file = b->file;
    faro_archive_entry entry = {b->name, level, b->tell_master};
    faro_status rc = faro_archive_write(s->archive, &entry, source, &file, err);
    faro_table_set_file(s, b, file);
    return rc;
}

static faro_status open_file(const faro_store *s, const faro_stored_block *b, faro_file *out,
                             faro_error *err)
{
    faro_path path;
    FARO_TRY(path_of(s, b, &path, err));
    if (b->unidentified)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s is damaged: its trailer cannot be read",
                              path.text);
    return faro_file_open(out, path.text, O_RDONLY | O_NOFOLLOW, err);
}

static faro_status check(const faro_stored_block *b, const faro_file *file, faro_content found,
                         faro_error *err)
{
    if (faro_content_equal(found, b->file.content))
        return FARO_OK;
    return faro_error_set(err, FARO_ERR_CORRUPT, "%s is damaged: its bytes do not match its digest",
                          file->path);
}

faro_status faro_files_read(const faro_store *s, const faro_stored_block *b, void *out,
                            faro_error *err)
{
    faro_file file = {};
    FARO_TRY(open_file(s, b, &file, err));
    faro_bytes bytes = {out, b->file.content.size_bytes};
    faro_status rc = faro_file_read(&file, 0, out, bytes.size, err);
    if (rc == FARO_OK)
        rc = check(b, &file, faro_content_of(bytes), err);
    faro_file_close(&file);
    return rc;
}

faro_status faro_files_open_checked(const faro_store *s, const faro_stored_block *b, faro_file *out,
                                    faro_error *err)
{
    *out = (faro_file){};
    FARO_TRY(open_file(s, b, out, err));
    faro_content found;
    faro_status rc = faro_content_of_file(&found, out, b->file.content.size_bytes, err);
    if (rc == FARO_OK)
        rc = check(b, out, found, err);
    if (rc != FARO_OK)
        faro_file_close(out);
    return rc;
}

faro_status faro_files_remove(faro_store *s, faro_stored_block *b, faro_error *err)
{
    if (!b->file.present)
        return FARO_OK;
    faro_path path;
    FARO_TRY(path_of(s, b, &path, err));
    if (unlink(path.text) != 0 && errno != ENOENT)
        return faro_error_set_os(err, errno, "cannot delete %s", path.text);
    if (s->archive)
        FARO_TRY(faro_archive_sync_removal(s->archive, b->file.root, b->name, err));
    faro_disk_release(s->disk, b->file.charged_bytes);
    faro_table_set_file(s, b, (faro_block_file){});
    return FARO_OK;
}
