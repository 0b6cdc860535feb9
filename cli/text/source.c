#include "text/source.h"

#include "text/read_ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

constexpr size_t PACKED_READ_BYTES = 128 << 10;
constexpr int PIPE_BYTES = 1 << 20;
constexpr int GZIP_WINDOW_BITS = 16 + MAX_WBITS;

struct text_source {
    const text_file *file;
    int fd;
    _Atomic uint64_t offset;
    text_read_ahead *ahead;

    cli_buffer packed;
    faro_bytes unread; /* In `packed`. */
    bool in_frame;     /* The input must not end here. */
    z_stream gzip;
    ZSTD_DCtx *zstd;
};

text_packing text_packing_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".gz") == 0)
        return TEXT_GZIP;
    return extension && strcasecmp(extension, ".zst") == 0 ? TEXT_ZSTD : TEXT_PLAIN;
}

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

faro_status text_file_describe(text_file *out, const char *path, faro_error *err)
{
    bool standard = is_standard_input(path);
    const char *name = standard ? "standard input" : path;
    struct stat status;
    if ((standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return faro_error_set_os(err, errno, "cannot read %s", name);
    if (S_ISDIR(status.st_mode))
        return faro_error_set_os(err, EISDIR, "cannot read %s", name);
    /* What another program has read of standard input is no part of ours. */
    bool is_pipe = !S_ISREG(status.st_mode) || (standard && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0);
    *out = (text_file){.path = path,
                       .name = name,
                       .packing = text_packing_of(path),
                       .is_pipe = is_pipe,
                       .size_bytes = is_pipe ? 0 : (uint64_t)status.st_size,
                       .device = status.st_dev,
                       .inode = status.st_ino};
    return FARO_OK;
}

faro_status text_source_open(text_source **out, const text_file *file, faro_error *err)
{
    text_source *s = *out = calloc(1, sizeof *s);
    if (!s)
        return cli_no_memory(err);
    s->file = file;
    s->fd = is_standard_input(file->path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(file->path, O_RDONLY | O_CLOEXEC);
    if (s->fd < 0)
        return faro_error_set_os(err, errno, "cannot read %s", file->name);
    /* A hint: a larger pipe lets its writer carry on while a batch is processed. */
    if (file->is_pipe)
        fcntl(s->fd, F_SETPIPE_SZ, PIPE_BYTES);
    if (file->packing == TEXT_PLAIN)
        return FARO_OK;
    if (file->packing == TEXT_ZSTD)
        s->zstd = ZSTD_createDCtx();
    if (file->packing == TEXT_ZSTD ? !s->zstd : inflateInit2(&s->gzip, GZIP_WINDOW_BITS) != Z_OK)
        return cli_no_memory(err);
    return cli_buffer_reserve(&s->packed, PACKED_READ_BYTES, err);
}

static faro_status read_file(text_source *s, uint8_t *out, size_t size, size_t *got,
                             faro_error *err)
{
    for (*got = 0; *got < size;) {
        ssize_t count = s->file->is_pipe ? read(s->fd, out + *got, size - *got)
                                         : pread(s->fd, out + *got, size - *got, (off_t)s->offset);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return faro_error_set_os(err, errno, "cannot read %s", s->file->name);
        if (count > 0) {
            *got += (size_t)count;
            s->offset += (size_t)count;
        }
    }
    return FARO_OK;
}

/* These two decompress some of `unread`, and give what is wrong with it or else nullptr. Both
 * formats allow one stream to follow another. */
static const char *step_gzip(text_source *s, ZSTD_outBuffer *out)
{
    z_stream *z = &s->gzip;
    z->next_in = s->unread.data;
    z->avail_in = (uInt)s->unread.size;
    z->next_out = (uint8_t *)out->dst + out->pos;
    z->avail_out = (uInt)(out->size - out->pos);
    int result = inflate(z, Z_NO_FLUSH);
    s->unread = (faro_bytes){z->next_in, z->avail_in};
    out->pos = out->size - z->avail_out;
    s->in_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        result = inflateReset(z);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return nullptr;
    return z->msg ? z->msg : zError(result);
}

static const char *step_zstd(text_source *s, ZSTD_outBuffer *out)
{
    ZSTD_inBuffer in = {.src = s->unread.data, .size = s->unread.size};
    size_t result = ZSTD_decompressStream(s->zstd, out, &in);
    s->unread = (faro_bytes){s->unread.data + in.pos, in.size - in.pos};
    s->in_frame = result != 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : nullptr;
}

static faro_status decompress(void *source, uint8_t *out, size_t size, size_t *got, faro_error *err)
{
    text_source *s = source;
    ZSTD_outBuffer room = {.size = size};
    room.dst = out;
    for (*got = 0; *got < size; *got = room.pos) {
        if (s->unread.size == 0) {
            s->unread.data = s->packed.data;
            CLI_TRY(read_file(s, s->packed.data, PACKED_READ_BYTES, &s->unread.size, err));
        }
        bool at_end = s->unread.size == 0;
        if (at_end && !s->in_frame)
            break;
        const char *damage = s->zstd ? step_zstd(s, &room) : step_gzip(s, &room);
        if (!damage && at_end && s->in_frame && room.pos == *got)
            damage = "it is cut short";
        if (damage)
            return faro_error_set(err, FARO_ERR_CORRUPT,
                                  "%s cannot be decompressed as %s, which its name calls for: %s",
                                  s->file->name, s->zstd ? "Zstandard" : "gzip", damage);
    }
    return FARO_OK;
}

faro_status text_source_read(text_source *s, uint8_t *out, size_t size, size_t *got,
                             faro_error *err)
{
    if (s->ahead)
        return text_read_ahead_take(s->ahead, out, size, got, err);
    if (s->file->packing == TEXT_PLAIN)
        return read_file(s, out, size, got, err);
    return decompress(s, out, size, got, err);
}

void text_source_seek(text_source *s, uint64_t offset)
{
    s->offset = offset;
}

void text_source_read_ahead(text_source *s)
{
    if (s->file->packing != TEXT_PLAIN && !s->ahead)
        s->ahead = text_read_ahead_start(decompress, s);
}

uint64_t text_source_offset(const text_source *s)
{
    return s->offset;
}

void text_source_close(text_source *s)
{
    if (!s)
        return;
    text_read_ahead_stop(s->ahead);
    if (s->file->packing == TEXT_GZIP)
        inflateEnd(&s->gzip);
    ZSTD_freeDCtx(s->zstd);
    cli_buffer_free(&s->packed);
    if (s->fd >= 0)
        close(s->fd);
    free(s);
}
