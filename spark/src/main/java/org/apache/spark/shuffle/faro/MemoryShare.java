package org.apache.spark.shuffle.faro;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;

/**
 * The most native memory that one writer may hold, whatever Spark would grant it.
 *
 * <p>Without an off-heap pool, a grant is heap that Spark promises not to use. The heap does not
 * shrink for that, so native bytes really come out of the container's overhead, which Netty and the
 * JVM need too. Past it, the cluster manager kills the executor.
 */
final class MemoryShare {
    private static final Pattern LOCAL_THREADS = Pattern.compile("local\\[(\\d+).*");
    private static final int OVERHEAD_DIVISOR = 4;

    /** What the container can spare of memory that Spark has not set aside. */
    final long outsideSparksPools;

    private final long totalBytes;
    private int slots;

    MemoryShare(SparkConf conf) {
        long configured = Setting.MEMORY.of(conf);
        boolean offHeap = conf.getBoolean("spark.memory.offHeap.enabled", false);
        outsideSparksPools =
                configured > 0 && !offHeap ? configured : overheadBytes(conf) / OVERHEAD_DIVISOR;
        long pool = offHeap ? conf.getSizeAsBytes("spark.memory.offHeap.size", "0")
                            : outsideSparksPools;
        totalBytes = configured > 0 ? configured : pool;
        slots = Math.max(1, cores(conf) / (int) Math.ceil(conf.getDouble("spark.task.cpus", 1)));
    }

    /** A resource profile can give an executor more slots than its settings say: learn from it. */
    synchronized long writerBytes(long openWriters) {
        slots = (int) Math.max(slots, openWriters);
        return totalBytes / slots;
    }

    private static long overheadBytes(SparkConf conf) {
        long leastMb = conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m");
        double factor = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1);
        long defaultMb =
                Math.max(leastMb, (long) (factor * (Runtime.getRuntime().maxMemory() >> 20)));
        return conf.getSizeAsMb("spark.executor.memoryOverhead", defaultMb + "m") << 20;
    }

    private static int cores(SparkConf conf) {
        String master = conf.get("spark.master", "");
        Matcher local = LOCAL_THREADS.matcher(master);
        if (local.matches()) {
            return Integer.parseInt(local.group(1));
        }
        boolean oneByDefault =
                master.equals("local") || master.equals("yarn") || master.startsWith("k8s:");
        return conf.getInt("spark.executor.cores",
                oneByDefault ? 1 : Runtime.getRuntime().availableProcessors());
    }
}
