package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;

/** A faro_decoder with its buffers, reused from block to block by one thread at a time. */
final class Decoder {
    private static final int BUFFER_BYTES = 64 << 10;

    // What the glue reports in `progress`. Exactly one of the two needs is not zero.
    private static final int INPUT_START = 0;
    private static final int INPUT_NEEDED = 1;
    private static final int OUTPUT_NEEDED = 2;

    private final FaroMetrics metrics;
    private final long handle;
    private final int[] progress = new int[3];

    private byte[] input = new byte[BUFFER_BYTES];
    private int inputEnd;

    /** Decoded bytes that the caller had no room for. */
    private byte[] spare = new byte[0];
    private int spareStart;
    private int spareEnd;

    Decoder(FaroMetrics metrics) throws IOException {
        this.metrics = metrics;
        handle = Native.decoderOpen();
    }

    void begin(BlockId block) {
        if (block instanceof ShuffleBlockBatchId) {
            ShuffleBlockBatchId id = (ShuffleBlockBatchId) block;
            Native.decoderBegin(
                    handle, id.shuffleId(), id.mapId(), id.startReduceId(), id.endReduceId());
        } else {
            ShuffleBlockId id = (ShuffleBlockId) block;
            Native.decoderBegin(
                    handle, id.shuffleId(), id.mapId(), id.reduceId(), id.reduceId() + 1);
        }
        inputEnd = spareStart = spareEnd = 0;
        progress[INPUT_START] = progress[OUTPUT_NEEDED] = 0;
        progress[INPUT_NEEDED] = 1;
    }

    /** As InputStream.read, for a length above zero. */
    int read(InputStream stored, byte[] output, int offset, int length) throws IOException {
        try {
            return decode(stored, output, offset, length);
        } catch (IOException e) {
            metrics.damagedBlocks.inc();
            throw e;
        }
    }

    void close() {
        Native.decoderClose(handle);
    }

    private int decode(InputStream stored, byte[] output, int offset, int length)
            throws IOException {
        while (spareStart == spareEnd) {
            if (progress[INPUT_NEEDED] > 0 && !fill(stored, progress[INPUT_NEEDED])) {
                Native.decoderFinish(handle, inputEnd - progress[INPUT_START]);
                return -1;
            }
            if (progress[OUTPUT_NEEDED] <= length) {
                int count = run(output, offset, offset + length);
                if (count > 0) {
                    return count;
                }
            } else {
                if (spare.length < progress[OUTPUT_NEEDED]) {
                    spare = new byte[roundUp(progress[OUTPUT_NEEDED])];
                }
                spareEnd = run(spare, 0, spare.length);
                spareStart = 0;
            }
        }
        int count = Math.min(length, spareEnd - spareStart);
        System.arraycopy(spare, spareStart, output, offset, count);
        spareStart += count;
        return count;
    }

    private int run(byte[] output, int start, int end) throws IOException {
        return Native.decoderRun(
                handle, input, progress[INPUT_START], inputEnd, output, start, end, progress);
    }

    /** Reads until `needed` bytes wait in `input`. Returns false if the block ends first. */
    private boolean fill(InputStream stored, int needed) throws IOException {
        byte[] target = needed > input.length ? new byte[roundUp(needed)] : input;
        inputEnd -= progress[INPUT_START];
        System.arraycopy(input, progress[INPUT_START], target, 0, inputEnd);
        input = target;
        progress[INPUT_START] = 0;
        while (inputEnd < needed) {
            int count = stored.read(input, inputEnd, input.length - inputEnd);
            if (count < 0) {
                return false;
            }
            inputEnd += count;
        }
        return true;
    }

    /** The library bounds what a frame may need, so neither buffer grows past a few megabytes. */
    private static int roundUp(int bytes) {
        return (bytes + BUFFER_BYTES - 1) / BUFFER_BYTES * BUFFER_BYTES;
    }
}
