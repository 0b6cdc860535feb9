package org.apache.spark.shuffle.faro;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;

/** Spark's settings for one map task as faro_writer_options. The glue reads the fields by name. */
final class WriterOptions {
    final int shuffleId;
    final long mapId;
    final int partitions;
    final int rowFields; // Negative for opaque records.
    final boolean rowChecksum;
    final String checksum; // Null for none.
    final String estimateSizesAs;
    final long memoryBytes;
    final long spillRecords;
    final boolean transferTo;

    WriterOptions(
            SparkConf conf, ShuffleDependency<?, ?, ?> dependency, long mapId, long memoryBytes) {
        this.shuffleId = dependency.shuffleId();
        this.mapId = mapId;
        this.memoryBytes = memoryBytes;
        partitions = dependency.partitioner().numPartitions();
        rowFields =
                SparkInternals.carriesRows(dependency) ? SparkInternals.rowFields(dependency) : -1;
        rowChecksum = SparkInternals.wantsRowChecksums(dependency);
        checksum = conf.getBoolean("spark.shuffle.checksum.enabled", true)
                ? conf.get("spark.shuffle.checksum.algorithm", "ADLER32")
                : null;
        estimateSizesAs = Setting.REPORT_TRUE_SIZES.of(conf) ? "frames" : sparksFormat(conf);
        spillRecords = conf.getLong("spark.shuffle.spill.numElementsForceSpillThreshold", 0);
        transferTo = conf.getBoolean("spark.file.transferTo", true);
    }

    /** The nearest that the library can write: snappy and lzf compress about as LZ4 does. */
    private static String sparksFormat(SparkConf conf) {
        if (!conf.getBoolean("spark.shuffle.compress", true)) {
            return "none";
        }
        String codec = conf.get("spark.io.compression.codec", "lz4");
        boolean zstd = codec.equalsIgnoreCase("zstd") || codec.endsWith(".ZStdCompressionCodec");
        return zstd ? "zstd" : "lz4";
    }
}
