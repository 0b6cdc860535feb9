package org.apache.spark.shuffle.faro;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Locale;
import java.util.Set;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/**
 * One map task. The library writes the data file; Spark's resolver adds the index and the checksums
 * and commits all three.
 *
 * <p>Spark skips {@link #stop} after an Error, so nothing waits for it: whatever {@link #write}
 * acquires, it also releases.
 */
final class FaroShuffleWriter<K, V> extends ShuffleWriter<K, V> {
    private final Engine engine;
    private final IndexShuffleBlockResolver resolver;
    private final ShuffleDependency<K, V, ?> dependency;
    private final int shuffleId;
    private final long mapId;
    private final TaskContext task;
    private final ShuffleWriteMetricsReporter reporter;

    private long[] lengths;
    private MapStatus status;

    FaroShuffleWriter(Engine engine, IndexShuffleBlockResolver resolver,
            BaseShuffleHandle<K, V, ?> handle, long mapId, TaskContext task,
            ShuffleWriteMetricsReporter reporter) {
        this.engine = engine;
        this.resolver = resolver;
        this.dependency = handle.dependency();
        this.shuffleId = handle.shuffleId();
        this.mapId = mapId;
        this.task = task;
        this.reporter = reporter;
    }

    @Override
    public void write(Iterator<Product2<K, V>> records) throws IOException {
        long disk = engine.disk.acquire();
        engine.metrics.openWriters.inc();
        try {
            long memoryBytes = engine.memory.writerBytes(engine.metrics.openWriters.getCount());
            write(records, disk, new WriterOptions(engine.conf, dependency, mapId, memoryBytes));
        } finally {
            engine.metrics.openWriters.dec();
            engine.disk.release();
        }
    }

    @Override
    public Option<MapStatus> stop(boolean success) {
        MapStatus result = success ? status : null;
        status = null;
        return Option.apply(result);
    }

    @Override
    public long[] getPartitionLengths() {
        return lengths;
    }

    private void write(Iterator<Product2<K, V>> records, long disk, WriterOptions options)
            throws IOException {
        long workspace = engine.workspaces.borrow();
        try (NativeWriter writer = new NativeWriter(disk, workspace, options, task)) {
            try {
                if (options.rowFields >= 0) {
                    new RowFeeder<>(records, dependency, writer, reporter).feed();
                } else {
                    RecordFeeder.feed(records, dependency, writer, reporter);
                }
                publish(writer, options);
            } finally {
                report(writer.metrics());
            }
        } finally {
            engine.workspaces.giveBack(workspace);
        }
    }

    private void publish(NativeWriter writer, WriterOptions options) throws IOException {
        File data = resolver.getDataFile(shuffleId, mapId);
        remakeDirectories(data, options);
        File temp = resolver.createTempFile(data);
        // Spark has made the file only if the shuffle service needs special permissions on it.
        Set<PosixFilePermission> permissions =
                temp.exists() ? Files.getPosixFilePermissions(temp.toPath()) : null;
        try {
            Files.deleteIfExists(temp.toPath());
            writer.export(temp);
            commit(writer, options, temp, permissions);
        } finally {
            temp.delete();
        }
    }

    private void commit(NativeWriter writer, WriterOptions options, File temp,
            Set<PosixFilePermission> permissions) throws IOException {
        long startNs = System.nanoTime();
        WriterMetrics written = writer.metrics();
        long[] sizes = new long[options.partitions];
        long[] estimates = new long[options.partitions];
        long[] checksums = new long[options.checksum == null ? 0 : options.partitions];
        long rowChecksum = writer.finish(sizes, estimates, checksums);
        boolean kept = false;
        try {
            if (written.storedBytes == 0) {
                Files.deleteIfExists(temp.toPath());
            } else if (permissions != null) {
                Files.setPosixFilePermissions(temp.toPath(), permissions);
            }
            boolean first = !resolver.getDataFile(shuffleId, mapId).exists();
            // If an earlier attempt stands, this overwrites `sizes` with that attempt's.
            resolver.writeMetadataFileAndCommit(shuffleId, mapId, sizes, checksums, temp);
            kept = first;
        } finally {
            if (kept) {
                engine.disk.keep(shuffleId, written.storedBytes);
            } else {
                engine.disk.giveBack(written.storedBytes);
            }
        }
        for (int i = 0; i < sizes.length; i++) {
            estimates[i] = sizes[i] == 0 ? 0 : Math.max(estimates[i], sizes[i]);
        }
        lengths = sizes;
        status = SparkInternals.mapStatus(
                SparkEnv.get().blockManager().shuffleServerId(), estimates, mapId, rowChecksum);
        reporter.incBytesWritten(written.storedBytes);
        reporter.incWriteTime(System.nanoTime() - startNs);
        engine.metrics.mapOutputs.inc();
        engine.metrics.rawBytes.inc(written.recordBytes);
        engine.metrics.storedBytes.inc(written.storedBytes);
    }

    /** Spark makes each directory once, so it never recovers from a cleaner of temporary files. */
    private void remakeDirectories(File data, WriterOptions options) {
        data.getParentFile().mkdirs();
        resolver.getIndexFile(shuffleId, mapId, Option.empty()).getParentFile().mkdirs();
        if (options.checksum != null) {
            String algorithm = options.checksum.toUpperCase(Locale.ROOT);
            resolver.getChecksumFile(shuffleId, mapId, algorithm, Option.empty())
                    .getParentFile()
                    .mkdirs();
        }
    }

    private void report(WriterMetrics written) {
        reporter.incWriteTime(written.writeTimeNs);
        TaskMetrics metrics = task.taskMetrics();
        metrics.incMemoryBytesSpilled(written.spilledMemoryBytes);
        metrics.incDiskBytesSpilled(written.spilledDiskBytes);
        metrics.incPeakExecutionMemory(written.peakMemoryBytes);
        engine.metrics.spills.inc(written.spills);
    }
}
