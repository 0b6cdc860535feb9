package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.util.ArrayDeque;

/**
 * Idle decoders and row buffers. Most blocks are small, and making either afresh would cost more
 * than reading one. The latest to come back goes out first, while it is still in the cache.
 */
final class DecoderPool {
    /** Below half of G1's smallest region, past which an array is given whole regions. */
    static final int ROW_BUFFER_BYTES = 256 << 10;

    private static final int MAX_IDLE =
            Math.min(2 * Runtime.getRuntime().availableProcessors(), 32);

    private final FaroMetrics metrics;
    private final ArrayDeque<Decoder> decoders = new ArrayDeque<>();
    private final ArrayDeque<byte[]> rowBuffers = new ArrayDeque<>();
    private boolean stopped;

    DecoderPool(FaroMetrics metrics) {
        this.metrics = metrics;
    }

    synchronized Decoder borrow() throws IOException {
        Decoder decoder = decoders.isEmpty() ? new Decoder(metrics) : decoders.pop();
        metrics.openBlocks.inc();
        return decoder;
    }

    synchronized void giveBack(Decoder decoder) {
        metrics.openBlocks.dec();
        if (stopped || decoders.size() == MAX_IDLE) {
            decoder.close();
        } else {
            decoders.push(decoder);
        }
    }

    synchronized byte[] borrowRowBuffer() {
        return rowBuffers.isEmpty() ? new byte[ROW_BUFFER_BYTES] : rowBuffers.pop();
    }

    /** Only for a buffer that no live row points into. */
    synchronized void giveBack(byte[] rowBuffer) {
        if (rowBuffers.size() < MAX_IDLE) {
            rowBuffers.push(rowBuffer);
        }
    }

    synchronized void stop() {
        stopped = true;
        while (!decoders.isEmpty()) {
            decoders.pop().close();
        }
    }
}
