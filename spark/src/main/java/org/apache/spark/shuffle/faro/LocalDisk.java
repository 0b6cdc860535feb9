package org.apache.spark.shuffle.faro;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.DiskBlockManager;
import org.slf4j.LoggerFactory;

/**
 * The executor's faro_disk, attached to Spark's own directories. It places spills and keeps the
 * disk limit. Spark deletes committed outputs, so this remembers what to give back when it does.
 */
final class LocalDisk {
    private final long limitBytes;
    private final Map<Integer, Long> committedBytes = new HashMap<>();
    private long handle;
    private int users;
    private boolean stopped;

    LocalDisk(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** The handle, valid until {@link #release}: tasks can outlive their SparkContext. */
    synchronized long acquire() throws IOException {
        if (stopped) {
            throw new IOException("Faro has been stopped");
        }
        if (handle == 0) {
            handle = attach(SparkEnv.get().blockManager().diskBlockManager());
        }
        users++;
        return handle;
    }

    synchronized void release() {
        users--;
        closeIfUnused();
    }

    synchronized void stop() {
        stopped = true;
        closeIfUnused();
    }

    /** Counts an exported file against the limit until its shuffle is removed. */
    synchronized void keep(int shuffleId, long bytes) {
        committedBytes.merge(shuffleId, bytes, Long::sum);
    }

    synchronized void giveBack(long bytes) {
        if (handle != 0) {
            Native.diskRelease(handle, bytes);
        }
    }

    synchronized void forgetShuffle(int shuffleId) {
        Long bytes = committedBytes.remove(shuffleId);
        if (bytes != null) {
            giveBack(bytes);
        }
    }

    private void closeIfUnused() {
        if (stopped && users == 0 && handle != 0) {
            Native.diskClose(handle);
            handle = 0;
        }
    }

    private long attach(DiskBlockManager spark) throws IOException {
        makeSubdirectories(spark);
        ByteArrayOutputStream roots = new ByteArrayOutputStream();
        for (File root : spark.localDirs()) {
            roots.write(Native.path(root));
        }
        try {
            return Native.diskOpen(roots.toByteArray(), spark.localDirs().length,
                    spark.subDirsPerLocalDir(), limitBytes);
        } finally {
            Native.drainLog();
        }
    }

    /**
     * Has Spark make every subdirectory first. It fails if one appears between its test and its
     * mkdir, and only it knows the permissions that the shuffle service needs. A name of one
     * character hashes to that character, so these names reach each subdirectory once.
     */
    private static void makeSubdirectories(DiskBlockManager spark) {
        int count = spark.localDirs().length * spark.subDirsPerLocalDir();
        for (int hash = 0; hash < Math.min(count, Character.MAX_VALUE); hash++) {
            try {
                spark.getFile(String.valueOf((char) hash));
            } catch (Exception e) { // Scala's IOException. The library sets such a root aside.
                LoggerFactory.getLogger(LocalDisk.class).debug("Cannot make a subdirectory", e);
            }
        }
    }
}
