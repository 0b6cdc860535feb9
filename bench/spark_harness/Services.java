package faro.harness;

import org.apache.spark.MapOutputTracker;
import org.apache.spark.SparkEnv;
import org.apache.spark.memory.MemoryManager;
import org.apache.spark.metrics.MetricsSystem;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.DiskBlockManager;

/** Parts of SparkEnv, which Py4J cannot inspect: its methods name classes that Spark may lack. */
public final class Services {
    private Services() {}

    public static MetricsSystem metrics() {
        return SparkEnv.get().metricsSystem();
    }

    public static MapOutputTracker mapOutputs() {
        return SparkEnv.get().mapOutputTracker();
    }

    public static MemoryManager memory() {
        return SparkEnv.get().memoryManager();
    }

    public static ManagedBuffer localBlock(BlockId block) {
        return SparkEnv.get().blockManager().getLocalBlockData(block);
    }

    public static DiskBlockManager disk() {
        return SparkEnv.get().blockManager().diskBlockManager();
    }
}
