package faro.harness;

import java.io.IOException;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.PartitionIdPassthrough;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.shuffle.ShuffleWriteProcessor;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRowChecksum;
import org.apache.spark.sql.execution.UnsafeRowSerializer;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.execution.metric.SQLShuffleReadMetricsReporter;
import org.apache.spark.sql.execution.metric.SQLShuffleWriteMetricsReporter;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Map;
import scala.reflect.ClassTag;

/**
 * Times one shuffle's writers and readers, inside real tasks, with whichever manager is installed.
 * It is set up as an SQL exchange is, with its metrics and row checksums. Each task plays many maps
 * or reducers in turn, so that the scheduler's cost stays out of the figures.
 */
public final class Exchange implements Serializable {
    private static final long serialVersionUID = 1;

    // Tasks run in this JVM, and find these here.
    private static Input input;
    private static Integer[] keys;

    private final int partitions;
    private final int maps;
    private final long recordsPerMap;
    private final int tasks;

    private ShuffleDependency<Object, Object, Object> dependency;
    @SuppressWarnings("serial") private Map<String, SQLMetric> writeMetrics;
    @SuppressWarnings("serial") private Map<String, SQLMetric> readMetrics;

    /** Replaces the input of every exchange, as {@link Input} reads it. Returns its records. */
    public static int load(String file, String kind, int fields, int keyField) throws IOException {
        input = null; // The heap may not hold both.
        input = new Input(file, kind, fields, keyField);
        return input.count;
    }

    public Exchange(int partitions, int maps, long recordsPerMap, int tasks, boolean skewed) {
        keys = input.keys(partitions, skewed);
        this.partitions = partitions;
        this.maps = maps;
        this.recordsPerMap = recordsPerMap;
        this.tasks = tasks;
    }

    /** Returns the figures as JSON. With `verify`, the digest covers every byte and its order. */
    public String run(SparkContext context, boolean verify) {
        JavaRDD<Integer> numbers = JavaSparkContext.fromSparkContext(context).parallelize(
                IntStream.range(0, tasks).boxed().toList(), tasks);
        register(context, numbers);
        long[] written = sum(numbers.map(this::write).collect());
        long[] read = sum(numbers.map(task -> read(task, verify)).collect());
        context.cleaner().get().doCleanupShuffle(dependency.shuffleId(), true);
        return "{\"write_ns\":%d,\"bytes\":%d,\"read_ns\":%d,\"records\":%d,\"digest\":%d}"
                .formatted(written[0], written[1], read[0], read[1], read[2]);
    }

    private void register(SparkContext context, JavaRDD<Integer> numbers) {
        boolean rows = input.kind == Input.Kind.ROWS;
        Serializer serializer = rows ? new UnsafeRowSerializer(input.fields,
                                               SQLMetrics.createSizeMetric(context, "size", -1))
                                     : new KryoSerializer(context.getConf());
        ClassTag<Object> tag = ClassTag.Object();
        dependency = new ShuffleDependency<>(
                numbers.mapToPair(n -> new Tuple2<Object, Object>(n, n)).rdd(),
                new PartitionIdPassthrough(partitions), serializer, Option.empty(), Option.empty(),
                false, new ShuffleWriteProcessor(),
                UnsafeRowChecksum.createUnsafeRowChecksums(rows ? partitions : 0), false, false,
                tag, tag, tag);
        writeMetrics = SQLShuffleWriteMetricsReporter.createShuffleWriteMetrics(context);
        readMetrics = SQLShuffleReadMetricsReporter.createShuffleReadMetrics(context);
        tracker().registerShuffle(dependency.shuffleId(), maps, partitions);
    }

    private long[] write(int first) throws IOException {
        TaskContext task = TaskContext.get();
        var metrics = task.taskMetrics().shuffleWriteMetrics();
        var reporter = input.kind == Input.Kind.ROWS
                ? new SQLShuffleWriteMetricsReporter(metrics, writeMetrics)
                : metrics;
        long start = cpuNs();
        for (int map = first; map < maps; map += tasks) {
            ShuffleWriter<Object, Object> writer =
                    SparkEnv.get().blockingShuffleManager().getWriter(
                            dependency.shuffleHandle(), map, task, reporter);
            writer.write(input.records(keys, map * recordsPerMap, recordsPerMap));
            tracker().registerMapOutput(dependency.shuffleId(), map, writer.stop(true).get());
        }
        return new long[] {cpuNs() - start, metrics.bytesWritten()};
    }

    private long[] read(int first, boolean verify) {
        TaskContext task = TaskContext.get();
        var metrics = task.taskMetrics().createTempShuffleReadMetrics();
        var reporter = input.kind == Input.Kind.ROWS
                ? new SQLShuffleReadMetricsReporter(metrics, readMetrics)
                : metrics;
        long digest = 0;
        long start = cpuNs();
        for (int partition = first; partition < partitions; partition += tasks) {
            Iterator<Product2<Object, Object>> records =
                    SparkEnv.get()
                            .blockingShuffleManager()
                            .getReader(dependency.shuffleHandle(), partition, partition + 1, task,
                                    reporter)
                            .read();
            digest += (partition + 1) * (verify ? digest(records) : glance(records));
        }
        return new long[] {cpuNs() - start, metrics.recordsRead(), digest};
    }

    /** Touches each record, as little as a consumer could. */
    private static long glance(Iterator<Product2<Object, Object>> records) {
        long sum = 0;
        while (records.hasNext()) {
            sum += records.next()._2() instanceof UnsafeRow row
                    ? row.getLong(0) + row.getSizeInBytes()
                    : 1;
        }
        return sum;
    }

    private static long digest(Iterator<Product2<Object, Object>> records) {
        long digest = 0;
        while (records.hasNext()) {
            Object value = records.next()._2();
            digest = digest * 1_000_003
                    + (value instanceof byte[] bytes ? Arrays.hashCode(bytes) : value.hashCode());
        }
        return digest;
    }

    private static long[] sum(List<long[]> results) {
        long[] sums = new long[results.get(0).length];
        results.forEach(result -> Arrays.setAll(sums, i -> sums[i] + result[i]));
        return sums;
    }

    private static MapOutputTrackerMaster tracker() {
        return (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    }

    /** This thread's, user and system. It leaves out the collector, which Spark keeps busier. */
    private static long cpuNs() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
}
