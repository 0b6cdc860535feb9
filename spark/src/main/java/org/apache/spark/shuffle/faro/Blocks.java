package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.util.TaskCompletionListener;
import scala.Product2;
import scala.collection.Iterator;

/**
 * The decoded bytes of all of a reader's blocks, end to end. Each block holds whole records, and
 * has proved whole before the next begins. This also reports the records that were cut from them.
 */
final class Blocks extends InputStream implements TaskCompletionListener {
    private final Iterator<Product2<Object, InputStream>> blocks;
    private final TaskContext task;
    private final ShuffleReadMetricsReporter reporter;

    private InputStream block;
    private long unreportedRecords;

    /** Takes what Spark's reader yields under {@link WholeBlocks}. */
    Blocks(Iterator<Product2<Object, InputStream>> blocks, TaskContext task,
            ShuffleReadMetricsReporter reporter) {
        this.blocks = blocks;
        this.task = task;
        this.reporter = reporter;
        task.addTaskCompletionListener(this);
    }

    void countRecord() {
        unreportedRecords++;
    }

    /** May scribble on all the room that it is given, as {@link FrameInputStream} does. */
    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        report();
        while (block != null || blocks.hasNext()) {
            if (block == null) {
                block = blocks.next()._2();
                unreportedRecords--; // Spark's reader has counted the block as one.
            }
            int count = block.read(bytes, offset, length);
            if (count >= 0) {
                return count;
            }
            block.close(); // Frees the network buffer.
            block = null;
        }
        return -1;
    }

    @Override
    public int read() throws IOException {
        return FrameInputStream.readOneByte(this);
    }

    /** A deserializer reads ahead, so Spark's reader has ended before the last records are cut. */
    @Override
    public void onTaskCompletion(TaskContext ended) {
        if (unreportedRecords > 0) {
            report();
            task.taskMetrics().mergeShuffleReadMetrics();
        }
    }

    private void report() {
        if (unreportedRecords > 0) {
            reporter.incRecordsRead(unreportedRecords);
            unreportedRecords = 0;
        }
    }
}
