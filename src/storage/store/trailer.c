#include "storage/store/trailer.h"

#include "base/bytes.h"
#include "codec/crc32c.h"

constexpr size_t CHECKED_BYTES = FARO_TRAILER_BYTES - 4;

static uint32_t checksum(const uint8_t *trailer, const char *name)
{
    return faro_crc32c(faro_crc32c(0, name, strlen(name)), trailer, CHECKED_BYTES);
}

void faro_trailer_encode(uint8_t out[static FARO_TRAILER_BYTES], const faro_trailer *t,
                         const char *name)
{
    memcpy(out, t->content.digest, sizeof t->content.digest);
    faro_store_le64(out + 16, t->content.size_bytes);
    faro_store_le64(out + 24, t->written_ns);
    out[32] = t->level.flags;
    out[33] = t->level.copies;
    out[34] = t->tell_master;
    out[35] = FARO_STORE_FORMAT_VERSION;
    faro_store_le32(out + CHECKED_BYTES, checksum(out, name));
}

bool faro_trailer_decode(faro_trailer *out, const uint8_t in[static FARO_TRAILER_BYTES],
                         const char *name, uint64_t file_bytes)
{
    *out = (faro_trailer){
        .content.size_bytes = faro_load_le64(in + 16),
        .written_ns = faro_load_le64(in + 24),
        .level = {in[32], in[33]},
        .tell_master = in[34],
    };
    memcpy(out->content.digest, in, sizeof out->content.digest);
    return faro_load_le32(in + CHECKED_BYTES) == checksum(in, name) && in[34] <= 1 &&
           in[35] == FARO_STORE_FORMAT_VERSION && faro_level_is_valid(out->level) &&
           out->content.size_bytes == file_bytes - FARO_TRAILER_BYTES;
}
