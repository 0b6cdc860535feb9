package org.apache.spark.shuffle.faro;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/**
 * The value for {@code spark.shuffle.manager}.
 *
 * <p>The driver decides once for each shuffle whether Faro takes it, and the handle carries that
 * decision to the executors, which never make their own. Every other shuffle goes to the parent
 * class untouched. So do the files: the parent's resolver commits, serves, migrates and deletes
 * Faro's map outputs as it does its own.
 */
public final class FaroShuffleManager extends SortShuffleManager {
    private final Policy policy;
    private final Engine engine; // Null if this application can never use Faro.

    /** Spark calls this on the driver and on each executor. */
    public FaroShuffleManager(SparkConf conf, boolean isDriver) {
        super(conf);
        policy = new Policy(conf, isDriver);
        engine = policy.takesNothing() ? null : new Engine(conf, policy.metrics);
    }

    @Override
    public <K, V, C> ShuffleHandle registerShuffle(int id, ShuffleDependency<K, V, C> dependency) {
        return policy.takes(id, dependency) ? new FaroShuffleHandle<>(id, dependency)
                                            : super.registerShuffle(id, dependency);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <K, V> ShuffleWriter<K, V> getWriter(ShuffleHandle handle, long mapId, TaskContext task,
            ShuffleWriteMetricsReporter reporter) {
        // Even if its writer is dropped, this call is what makes unregisterShuffle delete the map.
        ShuffleWriter<K, V> sparks = super.getWriter(handle, mapId, task, reporter);
        if (!FaroShuffleHandle.marks(handle)) {
            return sparks;
        }
        return new FaroShuffleWriter<>(engine(), shuffleBlockResolver(),
                (BaseShuffleHandle<K, V, ?>) handle, mapId, task, reporter);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <K, C> ShuffleReader<K, C> getReader(ShuffleHandle handle, int startMap, int endMap,
            int startPartition, int endPartition, TaskContext task,
            ShuffleReadMetricsReporter reporter) {
        if (!FaroShuffleHandle.marks(handle)) {
            return super.getReader(
                    handle, startMap, endMap, startPartition, endPartition, task, reporter);
        }
        ReadRange range =
                new ReadRange(handle.shuffleId(), startMap, endMap, startPartition, endPartition);
        return new FaroShuffleReader<>(engine().decoders, (BaseShuffleHandle<K, ?, C>)handle, range,
                                       task, reporter);
    }

    @Override
    public boolean unregisterShuffle(int id) {
        boolean removed = super.unregisterShuffle(id);
        if (engine != null) {
            engine.disk.forgetShuffle(id);
        }
        return removed;
    }

    @Override
    public void stop() {
        if (engine != null) {
            engine.stop();
        }
        super.stop();
    }

    private Engine engine() {
        if (engine == null) {
            throw new IllegalStateException("The driver gave Faro a shuffle, but this executor "
                    + "cannot run it: " + policy.whyNothing());
        }
        return engine.started();
    }
}
