package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * Feeds a writer with what the dependency's own serializer makes of each record, as Spark's
 * UnsafeShuffleWriter does. Those bytes frame themselves and are stored without lengths, so a
 * record can go to the writer in pieces, and need never be whole in memory.
 */
final class RecordFeeder extends OutputStream {
    private static final int REPORT_RECORDS = 4096;

    private final Stage stage;
    private int partition;
    private boolean inRecord;

    private RecordFeeder(NativeWriter writer) {
        stage = new Stage(writer);
    }

    static <K, V> void feed(Iterator<Product2<K, V>> records, ShuffleDependency<K, V, ?> dependency,
            NativeWriter writer, ShuffleWriteMetricsReporter reporter) throws IOException {
        RecordFeeder feeder = new RecordFeeder(writer);
        try (SerializationStream stream =
                        dependency.serializer().newInstance().serializeStream(feeder)) {
            while (records.hasNext()) {
                reporter.incRecordsWritten(
                        feeder.feedSome(records, dependency.partitioner(), stream));
            }
        }
        feeder.stage.flush();
    }

    private <K, V> int feedSome(
            Iterator<Product2<K, V>> records, Partitioner partitioner, SerializationStream stream) {
        ClassTag<Object> tag = ClassTag$.MODULE$.Object();
        int count = 0;
        do {
            Product2<K, V> record = records.next();
            partition = partitioner.getPartition(record._1());
            inRecord = true;
            try {
                stream.writeKey(record._1(), tag);
                stream.writeValue(record._2(), tag);
                stream.flush();
            } finally {
                inRecord = false;
            }
        } while (++count < REPORT_RECORDS && records.hasNext());
        return count;
    }

    /** Drops what closing the stream writes: it belongs to no record, or to one that failed. */
    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (offset < 0 || length < 0 || length > bytes.length - offset) {
            throw new IndexOutOfBoundsException();
        }
        while (inRecord && length > 0) {
            int size = Math.min(length, Stage.MAX_RECORD_BYTES);
            if (stage.add(partition, bytes, (long) Platform.BYTE_ARRAY_OFFSET + offset, size)) {
                stage.flush();
            }
            offset += size;
            length -= size;
        }
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }
}
