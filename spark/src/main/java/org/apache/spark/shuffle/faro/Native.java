package org.apache.spark.shuffle.faro;

import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The functions of spark/native, which wrap include/faro. Handles are addresses: their owners
 * ({@link LocalDisk}, {@link WorkspacePool}, {@link NativeWriter}, {@link Decoder}) see that none
 * is used after its close. Paths and messages cross as bytes, since JNI's strings are not the file
 * system's.
 */
final class Native {
    /** FARO_FRAMES_VERSION, for a driver that has no library. Loading checks that they agree. */
    static final int FRAMES_VERSION = 1;

    private static final Logger LOG = LoggerFactory.getLogger(Native.class);
    private static final Charset PATH_CHARSET =
            Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));

    private Native() {}

    static native String version();

    static native String kernels();

    /** The oldest queued line, led by a byte for its faro_log_level, or null. */
    private static native byte[] nextLogLine();

    /** Each root ends in a zero byte. */
    static native long diskOpen(byte[] roots, int rootCount, int subdirectories, long limitBytes)
            throws IOException;

    static native void diskRelease(long disk, long bytes);

    static native void diskClose(long disk);

    static native long workspaceOpen() throws IOException;

    static native long workspaceBytes(long workspace);

    static native void workspaceClose(long workspace);

    static native long writerOpen(long disk, long workspace, WriterOptions options)
            throws IOException;

    /** The address of the writer's staging area, laid out as {@link Stage} describes. */
    static native long writerStage(long writer);

    /** Adds the staged records. False means that it needs memory: grant, then call with 0. */
    static native boolean writerAddStaged(long writer, int count) throws IOException;

    /** Adds one record in place, from an array or, if that is null, an address. False as above. */
    static native boolean writerAddOne(
            long writer, int partition, Object array, long offset, int size) throws IOException;

    static native void writerGrant(long writer, long bytes);

    static native void writerSpill(long writer) throws IOException;

    /** False means that there is more to do. */
    static native boolean writerExport(long writer, byte[] path) throws IOException;

    /** After the export: stops the writer, fills the arrays and returns the row checksum. */
    static native long writerFinish(long writer, long[] sizes, long[] estimates, long[] checksums);

    static native void writerMetrics(long writer, WriterMetrics metrics);

    static native void writerClose(long writer);

    static native long decoderOpen() throws IOException;

    static native void decoderBegin(
            long decoder, int shuffleId, long mapId, int firstPartition, int endPartition);

    /**
     * Returns the bytes produced, and reports the rest in {@code progress}; see {@link Decoder}.
     */
    static native int decoderRun(long decoder, byte[] input, int inputStart, int inputEnd,
            byte[] output, int outputStart, int outputEnd, int[] progress) throws IOException;

    static native void decoderFinish(long decoder, int leftoverBytes) throws IOException;

    static native void decoderClose(long decoder);

    /** The glue throws through this. An IOException on reading makes Spark blame the map. */
    private static void fail(byte[] message, boolean outOfMemory) throws IOException {
        String text = "Faro: " + new String(message, PATH_CHARSET);
        if (outOfMemory) {
            throw new IllegalStateException(text);
        }
        throw new IOException(text);
    }

    static byte[] path(File file) {
        return (file.getPath() + '\0').getBytes(PATH_CHARSET);
    }

    /** Passes on what the library has logged. It never calls into the JVM by itself. */
    static void drainLog() {
        for (byte[] line = nextLogLine(); line != null; line = nextLogLine()) {
            String text = new String(line, 1, line.length - 1, PATH_CHARSET);
            if (line[0] <= 1) {
                LOG.info("{}", text);
            } else if (line[0] == 2) {
                LOG.warn("{}", text);
            } else {
                LOG.error("{}", text);
            }
        }
    }
}
