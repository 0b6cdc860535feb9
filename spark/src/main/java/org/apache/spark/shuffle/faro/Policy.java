package org.apache.spark.shuffle.faro;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which shuffles Faro takes, and says once for each reason why it leaves the others. */
final class Policy {
    private static final Logger LOG = LoggerFactory.getLogger(FaroShuffleManager.class);

    /** FARO_MAX_PARTITIONS, for a driver that has no library. Loading checks that they agree. */
    private static final int MAX_PARTITIONS = 1 << 24;
    private static final String LOCAL_DISK_IO =
            "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO";

    /** Delta Lake's optimized write fetches blocks by itself and would decode ours as LZ4. */
    private static final String DELTA_WRITER = "DeltaOptimizedWriterExec";

    final FaroMetrics metrics; // Null if Spark's methods are not as expected.

    private final SparkConf conf;
    private final String whyNothing;
    private final List<String> excludedCallers = new ArrayList<>();
    private final Set<String> reasonsLogged = ConcurrentHashMap.newKeySet();

    Policy(SparkConf conf, boolean isDriver) {
        this.conf = conf;
        String mismatch = LinkageCheck.firstMismatch();
        if (mismatch == null) {
            Setting.check(conf);
            excludedCallers.add(DELTA_WRITER);
            excludedCallers.addAll(Arrays.asList(Setting.EXCLUDE_CALLERS.of(conf)));
            metrics = new FaroMetrics();
            String unsupported = unsupportedFeature();
            whyNothing = unsupported != null ? unsupported : start(isDriver);
        } else {
            metrics = null;
            whyNothing = "this build of Spark differs from Apache's: " + mismatch;
        }
        if (whyNothing != null && isDriver) {
            LOG.warn("Faro leaves every shuffle to Spark, because {}", whyNothing);
        }
    }

    boolean takesNothing() {
        return whyNothing != null;
    }

    String whyNothing() {
        return whyNothing;
    }

    /** Called on the driver, from inside the dependency's constructor. */
    boolean takes(int shuffleId, ShuffleDependency<?, ?, ?> dependency) {
        String reason = whyNothing;
        if (reason == null) {
            reason = whyLeft(dependency);
            if (reason != null && reasonsLogged.add(reason)) {
                LOG.info("Faro leaves shuffle {}, and any like it, to Spark, because {}", shuffleId,
                        reason);
            }
        }
        if (metrics != null) {
            metrics.countShuffle(reason == null);
        }
        return reason == null;
    }

    private String unsupportedFeature() {
        for (String key :
                Arrays.asList("spark.io.encryption.enabled", "spark.shuffle.push.enabled")) {
            if (conf.getBoolean(key, false)) {
                return key + " is true";
            }
        }
        String io = conf.get("spark.shuffle.sort.io.plugin.class", LOCAL_DISK_IO);
        return io.equals(LOCAL_DISK_IO) ? null : "spark.shuffle.sort.io.plugin.class is " + io;
    }

    /**
     * Loads the library wherever tasks will run. An executor that cannot must exit now, as it would
     * fail every task. Local mode has no one to agree with, so it gives the reason and carries on.
     */
    private String start(boolean isDriver) {
        String master = conf.get("spark.master", "");
        if (isDriver && (master.equals("local") || master.startsWith("local["))) {
            try {
                NativeLibrary.load(conf);
            } catch (NativeLibrary.LoadException e) {
                return e.getMessage();
            }
        } else if (!isDriver && Setting.ENABLED.of(conf)) {
            NativeLibrary.load(conf);
        }
        return null;
    }

    private String whyLeft(ShuffleDependency<?, ?, ?> dependency) {
        if (!enabled()) {
            return Setting.ENABLED + " is false";
        }
        if (dependency.getClass() != ShuffleDependency.class) {
            return "its dependency is a " + dependency.getClass().getName();
        }
        if (dependency.mapSideCombine()) {
            return "it combines objects on the map side";
        }
        if (!dependency.serializer().supportsRelocationOfSerializedObjects()) {
            return dependency.serializer().getClass().getName()
                    + " writes records that cannot be reordered";
        }
        int partitions = dependency.partitioner().numPartitions();
        if (partitions < 1 || partitions > MAX_PARTITIONS) {
            return "it does not have 1 to " + MAX_PARTITIONS + " partitions";
        }
        if (!SparkInternals.canComputeRowChecksums(dependency)) {
            return "it asks for a row checksum other than Spark SQL's";
        }
        String caller = excludedCaller();
        return caller == null ? null : caller + " reads its blocks by itself";
    }

    /** The active session's value, which SET changes, or else the application's. */
    private boolean enabled() {
        String text = SQLConf.get().getConfString(Setting.ENABLED.key, null);
        return text == null ? Setting.ENABLED.of(conf) : Setting.ENABLED.parse(text);
    }

    private String excludedCaller() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            for (String name : excludedCallers) {
                if (frame.getClassName().contains(name)) {
                    return name;
                }
            }
        }
        return null;
    }
}
