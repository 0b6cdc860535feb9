/* Decodes Faro's frames for a host that fetches blocks itself, as Spark does.
 * To read map outputs from local files, use reader.h. */
#ifndef FARO_DECODER_H
#define FARO_DECODER_H

#include <faro/format.h>

/* Use a decoder from one thread at a time. Reuse it for many blocks. */
typedef struct faro_decoder faro_decoder;

/* On success the caller owns *out. */
FARO_API FARO_NODISCARD faro_status faro_decoder_open(faro_decoder **out, faro_error *err);

/* Starts on the stored bytes of `range`, which must hold at least one block that is not empty.
 * Forgets any earlier range, finished, abandoned or failed. */
FARO_API void faro_decoder_begin(faro_decoder *d, const faro_block_range *range);

/* Checks and decodes what `io` allows. Bytes are produced only from frames whose checksum holds.
 * The decoder keeps no pointer into `io`. Returns FARO_ERR_CORRUPT for any damage. */
FARO_API FARO_NODISCARD faro_status faro_decoder_run(faro_decoder *d, faro_decode_io *io,
                                                     faro_error *err);

/* Call when the input has ended, with the number of bytes left unconsumed. Returns
 * FARO_ERR_CORRUPT unless every block of the range was seen whole, and nothing else. */
FARO_API FARO_NODISCARD faro_status faro_decoder_finish(faro_decoder *d, size_t leftover_bytes,
                                                        faro_error *err);

FARO_API void faro_decoder_close(faro_decoder *d);

#endif
