package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.storage.BlockId;

/**
 * The decoded bytes of one fetched block, or batch of blocks: what Spark's serializer would have
 * written. It ends only once the block has proved whole. A read may scribble on all the room it is
 * given, since frames that fit are decoded straight into it.
 */
final class FrameInputStream extends InputStream {
    private final DecoderPool pool;
    private final BlockId block;
    private final InputStream stored;

    private Decoder decoder; // Borrowed from the first read to the close.
    private boolean closed;
    private boolean ended;

    FrameInputStream(DecoderPool pool, BlockId block, InputStream stored) {
        this.pool = pool;
        this.block = block;
        this.stored = stored;
    }

    @Override
    public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
        if (offset < 0 || length < 0 || length > bytes.length - offset) {
            throw new IndexOutOfBoundsException();
        }
        if (ended) {
            return -1;
        }
        if (closed) { // Not an IOException, which would blame the map.
            throw new IllegalStateException(block + " was read after its task had ended");
        }
        if (length == 0) {
            return 0;
        }
        if (decoder == null) {
            decoder = pool.borrow();
            decoder.begin(block);
        }
        int count = decoder.read(stored, bytes, offset, length);
        ended = count < 0;
        return count;
    }

    @Override
    public int read() throws IOException {
        return readOneByte(this);
    }

    static int readOneByte(InputStream in) throws IOException {
        byte[] one = new byte[1];
        return in.read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        if (decoder != null) {
            pool.giveBack(decoder);
            decoder = null;
        }
        stored.close();
    }
}
