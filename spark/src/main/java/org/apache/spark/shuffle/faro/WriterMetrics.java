package org.apache.spark.shuffle.faro;

/** faro_writer_metrics. The glue sets the fields by name. */
final class WriterMetrics {
    long recordBytes;
    long storedBytes;
    long writeTimeNs;
    long spills;
    long spilledMemoryBytes;
    long spilledDiskBytes;
    long peakMemoryBytes;
}
