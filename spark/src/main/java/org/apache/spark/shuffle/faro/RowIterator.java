package org.apache.spark.shuffle.faro;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.Tuple2;
import scala.collection.AbstractIterator;

/**
 * Cuts decoded blocks (big-endian length, row, and so on) into rows that point into a Java array.
 *
 * <p>A row must stay intact until the following next(), even when hasNext() refills the buffer. So
 * the last whole row in the buffer goes out as a copy. That also leaves the last row of each block
 * valid for good, as it is with Spark's deserializer.
 */
final class RowIterator extends AbstractIterator<Product2<Integer, UnsafeRow>> {
    private static final int LENGTH_BYTES = 4;
    private static final int NO_ROW = -1;

    private final Blocks blocks;
    private final int fields;
    private final DecoderPool pool;
    private final TaskContext task;
    private final UnsafeRow row;
    private final Product2<Integer, UnsafeRow> pair;

    private byte[] buffer;
    private int position;
    private int limit;
    private int nextSize = NO_ROW; // Of the row at `position`, if all of it is in the buffer.
    private byte[] largeRow;       // The next row, if it is larger than the buffer.

    RowIterator(Blocks blocks, int fields, DecoderPool pool, TaskContext task) {
        this.blocks = blocks;
        this.fields = fields;
        this.pool = pool;
        this.task = task;
        row = new UnsafeRow(fields);
        pair = new Tuple2<>(0, row);
    }

    @Override
    public boolean hasNext() {
        task.killTaskIfInterrupted();
        return nextSize != NO_ROW || advance();
    }

    @Override
    public Product2<Integer, UnsafeRow> next() {
        if (nextSize == NO_ROW) {
            if (!advance()) {
                throw new NoSuchElementException();
            }
            if (largeRow != null) {
                return takeLargeRow();
            }
        }
        int size = nextSize;
        long offset = (long) Platform.BYTE_ARRAY_OFFSET + position + LENGTH_BYTES;
        position += LENGTH_BYTES + size;
        blocks.countRecord();
        row.pointTo(buffer, offset, size);
        return findRow() ? pair : new Tuple2<>(0, row.copy());
    }

    private boolean findRow() {
        int available = limit - position - LENGTH_BYTES;
        int size = available < 0 ? NO_ROW : sizeAtPosition();
        nextSize = size >= 0 && size <= available ? size : NO_ROW;
        return nextSize != NO_ROW;
    }

    private int sizeAtPosition() {
        return Integer.reverseBytes(
                Platform.getInt(buffer, (long) Platform.BYTE_ARRAY_OFFSET + position));
    }

    /** Reads on until there is a next row, or no block is left. */
    private boolean advance() {
        try {
            while (largeRow == null && !findRow()) {
                if (!refill()) {
                    return false;
                }
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns false at the end of the last block. */
    private boolean refill() throws IOException {
        if (buffer == null) {
            buffer = pool.borrowRowBuffer();
        }
        limit -= position;
        System.arraycopy(buffer, position, buffer, 0, limit);
        position = 0;
        if (limit >= LENGTH_BYTES && sizeAtPosition() < 0) {
            throw new IOException("A row's length is negative");
        }
        if (limit >= LENGTH_BYTES && sizeAtPosition() > buffer.length - LENGTH_BYTES) {
            readLargeRow(sizeAtPosition());
            return true;
        }
        int count = blocks.read(buffer, limit, buffer.length - limit);
        if (count >= 0) {
            limit += count;
            return true;
        }
        if (limit > 0) {
            throw new EOFException("A block ends inside a row");
        }
        pool.giveBack(buffer);
        buffer = null;
        row.pointTo(new byte[0], 0);
        return false;
    }

    private void readLargeRow(int size) throws IOException {
        byte[] bytes = new byte[size];
        int filled = limit - LENGTH_BYTES;
        System.arraycopy(buffer, LENGTH_BYTES, bytes, 0, filled);
        limit = 0;
        while (filled < size) {
            // The decoder holds off the garbage collector, so give it a little at a time.
            int count = blocks.read(bytes, filled, Math.min(size - filled, 8 * buffer.length));
            if (count < 0) {
                throw new EOFException("A block ends inside a row");
            }
            filled += count;
        }
        largeRow = bytes;
    }

    private Product2<Integer, UnsafeRow> takeLargeRow() {
        UnsafeRow large = new UnsafeRow(fields);
        large.pointTo(largeRow, largeRow.length);
        largeRow = null;
        blocks.countRecord();
        return new Tuple2<>(0, large);
    }
}
