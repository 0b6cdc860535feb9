package faro.harness;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Totals what Spark reports of each task, as its UI does. */
public final class Recorder extends SparkListener {
    private final SparkContext context;
    private final Map<String, Long> totals = new TreeMap<>();

    public Recorder(SparkContext context) {
        this.context = context;
        context.addSparkListener(this);
    }

    /** The totals since the last call, as JSON. Tasks are counted under the reason they ended. */
    public String take() throws TimeoutException {
        context.listenerBus().waitUntilEmpty();
        synchronized (this) {
            String json = json(totals);
            totals.clear();
            return json;
        }
    }

    public static long processCpuNs() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    /** The counters of the "faro" source in this JVM's metrics system, as JSON. */
    public static String faroCounters() {
        Map<String, Long> counts = new TreeMap<>();
        for (var sources = Services.metrics().getSourcesByName("faro").iterator();
                sources.hasNext();) {
            sources.next().metricRegistry().getCounters().forEach(
                    (name, counter) -> counts.put(name, counter.getCount()));
        }
        return json(counts);
    }

    @Override
    public synchronized void onTaskEnd(SparkListenerTaskEnd end) {
        add(end.reason().getClass().getSimpleName().replace("$", ""), 1);
        add(end.taskType(), 1);
        add("speculative", end.taskInfo().speculative() ? 1 : 0);
        TaskMetrics metrics = end.taskMetrics();
        if (metrics == null) {
            return;
        }
        add("cpuNs", metrics.executorCpuTime());
        add("recordsWritten", metrics.shuffleWriteMetrics().recordsWritten());
        add("bytesWritten", metrics.shuffleWriteMetrics().bytesWritten());
        add("writeTimeNs", metrics.shuffleWriteMetrics().writeTime());
        add("recordsRead", metrics.shuffleReadMetrics().recordsRead());
        add("localBytesRead", metrics.shuffleReadMetrics().localBytesRead());
        add("remoteBytesRead", metrics.shuffleReadMetrics().remoteBytesRead());
        add("remoteBytesReadToDisk", metrics.shuffleReadMetrics().remoteBytesReadToDisk());
        add("blocksFetched", metrics.shuffleReadMetrics().totalBlocksFetched());
        add("memoryBytesSpilled", metrics.memoryBytesSpilled());
        add("diskBytesSpilled", metrics.diskBytesSpilled());
        totals.merge("peakMemory", metrics.peakExecutionMemory(), Math::max);
    }

    private static String json(Map<String, Long> values) {
        return values.entrySet()
                .stream()
                .map(entry -> '"' + entry.getKey() + "\":" + entry.getValue())
                .collect(Collectors.joining(",", "{", "}"));
    }

    private void add(String name, long value) {
        totals.merge(name, value, Long::sum);
    }
}
