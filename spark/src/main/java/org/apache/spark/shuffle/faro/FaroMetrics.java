package org.apache.spark.shuffle.faro;

import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkEnv;
import org.apache.spark.metrics.source.Source;
import org.slf4j.LoggerFactory;

/** The "faro" source of Spark's metrics system. The driver counts shuffles; executors, the rest. */
final class FaroMetrics implements Source {
    private final MetricRegistry registry = new MetricRegistry();
    private final AtomicBoolean registered = new AtomicBoolean();

    private final Counter shufflesTaken = registry.counter("shufflesTaken");
    private final Counter shufflesLeft = registry.counter("shufflesLeft");
    final Counter mapOutputs = registry.counter("mapOutputs");
    final Counter rawBytes = registry.counter("rawBytes");
    final Counter storedBytes = registry.counter("storedBytes");
    final Counter spills = registry.counter("spills");
    final Counter damagedBlocks = registry.counter("damagedBlocks");
    final Counter openWriters = registry.counter("openWriters");
    final Counter openBlocks = registry.counter("openBlocks");

    @Override
    public String sourceName() {
        return "faro";
    }

    @Override
    public MetricRegistry metricRegistry() {
        return registry;
    }

    /** Waits for the first shuffle, as a source's name needs the application's id. */
    void register() {
        if (registered.compareAndSet(false, true)) {
            SparkEnv.get().metricsSystem().registerSource(this);
        }
    }

    void logTotals() {
        if (shufflesTaken.getCount() + shufflesLeft.getCount() > 0) {
            LoggerFactory.getLogger(FaroShuffleManager.class)
                    .info("Faro took {} shuffles and left {} to Spark", shufflesTaken.getCount(),
                            shufflesLeft.getCount());
        }
    }

    void countShuffle(boolean taken) {
        register();
        (taken ? shufflesTaken : shufflesLeft).inc();
    }
}
