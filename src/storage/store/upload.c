#include "storage/store/files.h"

#include <stdlib.h>

faro_status faro_upload_open(faro_upload **out, faro_store *store, faro_error *err)
{
    *out = nullptr;
    if (!store->disk)
        return faro_error_set(err, FARO_ERR_INVALID, "a store without a disk takes no uploads");
    faro_upload *upload = aligned_alloc(alignof(faro_upload), sizeof *upload);
    if (!upload)
        return faro_error_no_memory(err, sizeof *upload);
    upload->failed = false;
    faro_hasher_start(&upload->hasher);
    faro_status rc = faro_temp_file_create(&upload->temp, store->disk, FARO_TEMP_LOCAL, err);
    if (rc == FARO_OK)
        *out = upload;
    else
        free(upload);
    return rc;
}

static faro_status check_usable(const faro_upload *upload, faro_error *err)
{
    if (upload->failed)
        return faro_error_set(err, FARO_ERR_INVALID, "an earlier write to this upload failed");
    return FARO_OK;
}

faro_status faro_upload_write(faro_upload *upload, faro_bytes bytes, faro_error *err)
{
    FARO_TRY(check_usable(upload, err));
    faro_hasher_add(&upload->hasher, bytes);
    faro_status rc = faro_temp_file_append(&upload->temp, bytes.data, bytes.size, err);
    upload->failed = rc != FARO_OK;
    return rc;
}

faro_content faro_upload_content(const faro_upload *upload)
{
    return faro_hasher_content(&upload->hasher);
}

void faro_upload_close(faro_upload *upload)
{
    if (upload)
        faro_temp_file_close(&upload->temp);
    free(upload);
}

faro_status faro_source_of_upload(faro_source *out, faro_upload *upload, faro_error *err)
{
    *out = (faro_source){.content = faro_upload_content(upload), .temp = &upload->temp};
    FARO_TRY(check_usable(upload, err));
    return faro_file_duplicate(&out->file, upload->temp.file.fd, upload->temp.file.path, err);
}
