package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.Serializer;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Has the dependency's serializer read all the blocks as one stream, which is sound because its
 * records can be relocated. Spark opens a stream for each block, and ends each with an exception.
 */
final class RecordIterator extends AbstractIterator<Tuple2<Object, Object>> {
    private final Blocks blocks;
    private final TaskContext task;
    private final Serializer serializer;

    private Iterator<Tuple2<Object, Object>> records; // Opened on first use, as Spark's are.

    RecordIterator(Blocks blocks, Serializer serializer, TaskContext task) {
        this.blocks = blocks;
        this.serializer = serializer;
        this.task = task;
    }

    @Override
    public boolean hasNext() {
        task.killTaskIfInterrupted();
        if (records().hasNext()) {
            return true;
        }
        checkNothingIsLeft();
        return false;
    }

    @Override
    public Tuple2<Object, Object> next() {
        Tuple2<Object, Object> record = records().next();
        blocks.countRecord();
        return record;
    }

    private Iterator<Tuple2<Object, Object>> records() {
        if (records == null) {
            records = serializer.newInstance().deserializeStream(blocks).asKeyValueIterator();
        }
        return records;
    }

    /** Spark takes any EOFException for the end, even one from a class that reads itself badly. */
    private void checkNothingIsLeft() {
        try {
            if (blocks.read() >= 0) {
                throw new IOException(serializer.getClass().getName()
                        + " stopped before the end of a shuffle's records");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
