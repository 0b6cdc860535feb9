package org.apache.spark.shuffle.faro;

import org.apache.spark.SparkConf;

/**
 * What the tasks of one executor share. Nothing in it touches the library until a task needs to.
 */
final class Engine {
    final SparkConf conf;
    final FaroMetrics metrics;
    final MemoryShare memory;
    final WorkspacePool workspaces;
    final LocalDisk disk;
    final DecoderPool decoders;

    private volatile boolean started;

    Engine(SparkConf conf, FaroMetrics metrics) {
        this.conf = conf;
        this.metrics = metrics;
        memory = new MemoryShare(conf);
        workspaces = new WorkspacePool(memory.outsideSparksPools);
        disk = new LocalDisk(Setting.DISK_LIMIT.of(conf));
        decoders = new DecoderPool(metrics);
    }

    /** Finishes what cannot be done while Spark is still building its environment. */
    Engine started() {
        if (!started) {
            NativeLibrary.load(conf); // An executor that began with Faro turned off has not yet.
            metrics.register();
            started = true;
        }
        return this;
    }

    void stop() {
        metrics.logTotals();
        decoders.stop();
        workspaces.stop();
        disk.stop();
    }
}
