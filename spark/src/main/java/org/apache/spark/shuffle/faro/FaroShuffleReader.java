package org.apache.spark.shuffle.faro;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.BlockStoreShuffleReader;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import scala.Product2;
import scala.collection.Iterator;

/**
 * One reduce task's input. Spark's own reader fetches, throttles, retries, sorts and combines; Faro
 * stands in for its decompressor and, for SQL rows, for its deserializer.
 */
final class FaroShuffleReader<K, C> implements ShuffleReader<K, C> {
    private final DecoderPool decoders;
    private final BaseShuffleHandle<K, ?, C> handle;
    private final ReadRange range;
    private final TaskContext task;
    private final ShuffleReadMetricsReporter reporter;

    FaroShuffleReader(DecoderPool decoders, BaseShuffleHandle<K, ?, C> handle, ReadRange range,
            TaskContext task, ShuffleReadMetricsReporter reporter) {
        this.decoders = decoders;
        this.handle = handle;
        this.range = range;
        this.task = task;
        this.reporter = reporter;
    }

    @Override
    @SuppressWarnings("unchecked")
    public Iterator<Product2<K, C>> read() {
        ShuffleDependency<K, ?, C> dependency = handle.dependency();
        if (!SparkInternals.onlyMoves(dependency)) {
            return readThroughSpark(handle);
        }
        Blocks blocks = new Blocks(
                readThroughSpark(WholeBlocks.handle(handle.shuffleId())), task, reporter);
        Iterator<?> records = SparkInternals.carriesRows(dependency)
                ? new RowIterator(blocks, SparkInternals.rowFields(dependency), decoders, task)
                : new RecordIterator(blocks, dependency.serializer(), task);
        return (Iterator<Product2<K, C>>) records;
    }

    private <A, B> Iterator<Product2<A, B>> readThroughSpark(BaseShuffleHandle<A, ?, B> through) {
        SparkEnv env = SparkEnv.get();
        ShuffleReader<A, B> reader = new BlockStoreShuffleReader<>(through, range.blocks(), task,
                reporter, FrameOpener.create(decoders, task), env.blockManager(),
                env.mapOutputTracker(), range.fetchesInBatches(task));
        return new IndexGuard<>(range, reader::read);
    }
}
