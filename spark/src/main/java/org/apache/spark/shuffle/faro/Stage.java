package org.apache.spark.shuffle.faro;

import java.io.IOException;
import org.apache.spark.unsafe.Platform;

/**
 * Gathers records off the heap, so that the library is called once for hundreds of them. The area
 * belongs to the writer and is spark/native's {@code stage}:
 *
 * <pre>
 * uint32 partitions[RECORDS] | uint32 sizes[RECORDS] | the records, end to end
 * </pre>
 *
 * A batch ends once it passes BATCH_BYTES, so it is still in the first-level cache when the library
 * scatters it. The room beyond that is for the last record, and is rarely touched.
 */
final class Stage {
    static final int RECORDS = 1024;
    static final int BYTES = 1 << 20;

    private static final int BATCH_BYTES = 16 << 10;
    private static final int FEW_WORDS_BYTES = 64;

    /** The largest record that {@link #add} takes. */
    static final int MAX_RECORD_BYTES = BYTES - BATCH_BYTES;

    private final NativeWriter writer;
    private final long partitions;
    private final long sizes;
    private final long data;
    private int count;
    private int usedBytes;

    Stage(NativeWriter writer) {
        this.writer = writer;
        partitions = writer.stageAddress();
        sizes = partitions + 4L * RECORDS;
        data = sizes + 4L * RECORDS;
    }

    /** Copies a record from where {@link Platform} finds it. Returns whether to flush now. */
    boolean add(int partition, Object base, long offset, int size) {
        if (size < 0 || size > BYTES - usedBytes || count == RECORDS) {
            throw new IllegalStateException("No room to stage a record of " + size + " bytes");
        }
        copy(base, offset, data + usedBytes, size);
        Platform.putInt(null, partitions + 4L * count, partition);
        Platform.putInt(null, sizes + 4L * count, size);
        count++;
        usedBytes += size;
        return count == RECORDS || usedBytes >= BATCH_BYTES;
    }

    /** The checks around the JVM's copy take longer than a few words do. */
    private static void copy(Object base, long offset, long to, int size) {
        if (size > FEW_WORDS_BYTES || size % Long.BYTES != 0) {
            Platform.copyMemory(base, offset, null, to, size);
            return;
        }
        for (int at = 0; at < size; at += Long.BYTES) {
            Platform.putLong(null, to + at, Platform.getLong(base, offset + at));
        }
    }

    void flush() throws IOException {
        if (count > 0) {
            writer.addStaged(count);
            count = 0;
            usedBytes = 0;
        }
    }
}
