package org.apache.spark.shuffle.faro;

import java.io.IOException;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Feeds a writer with SQL rows, in place of Spark's UnsafeRowSerializer. The pair and the row are
 * reused upstream, so each is copied before the iterator is touched again.
 */
final class RowFeeder<K, V> {
    private final Iterator<Product2<K, V>> rows;
    private final Partitioner partitioner;
    private final SQLMetric dataSize;
    private final NativeWriter writer;
    private final Stage stage;
    private final ShuffleWriteMetricsReporter reporter;

    RowFeeder(Iterator<Product2<K, V>> rows, ShuffleDependency<K, V, ?> dependency,
            NativeWriter writer, ShuffleWriteMetricsReporter reporter) {
        this.rows = rows;
        this.writer = writer;
        this.reporter = reporter;
        partitioner = dependency.partitioner();
        dataSize = SparkInternals.dataSize(dependency);
        stage = new Stage(writer);
    }

    void feed() throws IOException {
        while (rows.hasNext()) {
            feedBatch();
        }
    }

    private void feedBatch() throws IOException {
        int count = 0;
        long bytes = 0;
        boolean full;
        do {
            Product2<K, V> pair = rows.next();
            int partition = partitioner.getPartition(pair._1());
            UnsafeRow row = (UnsafeRow) pair._2();
            int size = row.getSizeInBytes();
            count++;
            bytes += size;
            if (size > Stage.MAX_RECORD_BYTES) {
                addInPlace(partition, row);
                break;
            }
            full = stage.add(partition, row.getBaseObject(), row.getBaseOffset(), size);
        } while (!full && rows.hasNext());
        stage.flush();
        reporter.incRecordsWritten(count);
        if (dataSize != null) {
            dataSize.add(bytes);
        }
    }

    /** A row can approach 2 GiB, and a native copy of it would not fit the container. */
    private void addInPlace(int partition, UnsafeRow row) throws IOException {
        Object base = row.getBaseObject();
        long offset = row.getBaseOffset();
        if (base instanceof byte[]) {
            offset -= Platform.BYTE_ARRAY_OFFSET;
        } else if (base instanceof long[]) {
            offset -= Platform.LONG_ARRAY_OFFSET;
        } else if (base != null) {
            base = row.getBytes();
            offset = 0;
        }
        stage.flush();
        writer.addOne(partition, base, offset, row.getSizeInBytes());
    }
}
