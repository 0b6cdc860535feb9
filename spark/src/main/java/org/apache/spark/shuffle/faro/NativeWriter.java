package org.apache.spark.shuffle.faro;

import java.io.File;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;

/**
 * A faro_writer under Spark's memory manager.
 *
 * <p>The task's thread makes every call but {@link #spill}, which comes from inside the input
 * iterator or from another thread, holding the TaskMemoryManager's monitor. So memory is never
 * acquired under the lock, and spill never waits for the lock.
 */
final class NativeWriter extends MemoryConsumer implements AutoCloseable {
    private static final long GRANT_BYTES = 8 << 20;

    private final TaskContext task;
    private final long handle;

    private final ReentrantLock lock = new ReentrantLock(); // Guards the handle and what follows.
    private long grantedBytes;
    private boolean spillable = true;
    private Exception spillFailure;

    private interface Step {
        /** Returns whether the work is done. */
        boolean run() throws IOException;
    }

    NativeWriter(long disk, long workspace, WriterOptions options, TaskContext task)
            throws IOException {
        super(task.taskMemoryManager(), task.taskMemoryManager().pageSizeBytes(),
                task.taskMemoryManager().getTungstenMemoryMode());
        this.task = task;
        handle = Native.writerOpen(disk, workspace, options);
    }

    long stageAddress() {
        return Native.writerStage(handle);
    }

    void addStaged(int count) throws IOException {
        if (!run(() -> Native.writerAddStaged(handle, count))) {
            do {
                grantMore();
            } while (!run(() -> Native.writerAddStaged(handle, 0)));
        }
    }

    /** Adds a record in place, from a primitive array or, if that is null, from an address. */
    void addOne(int partition, Object array, long offset, int size) throws IOException {
        while (!run(() -> Native.writerAddOne(handle, partition, array, offset, size))) {
            grantMore();
        }
    }

    /** Writes the data file, which must not exist. */
    void export(File file) throws IOException {
        byte[] path = Native.path(file);
        Step step = () -> {
            spillable = false;
            return Native.writerExport(handle, path);
        };
        boolean done = false;
        while (!done) {
            done = run(step);
        }
    }

    /** After the export: fills the arrays and returns the row checksum. */
    long finish(long[] sizes, long[] estimates, long[] checksums) {
        return Native.writerFinish(handle, sizes, estimates, checksums);
    }

    WriterMetrics metrics() {
        WriterMetrics metrics = new WriterMetrics();
        lock.lock();
        try {
            Native.writerMetrics(handle, metrics);
        } finally {
            lock.unlock();
        }
        return metrics;
    }

    @Override
    public long spill(long size, MemoryConsumer trigger) throws IOException {
        // Refused a grant, the writer spills by itself and keeps what it has.
        if (trigger == this || !lock.tryLock()) {
            return 0;
        }
        try {
            if (!spillable || grantedBytes == 0) {
                return 0;
            }
            Native.writerSpill(handle);
            return freeGrants();
        } catch (IOException | RuntimeException e) {
            spillable = false;
            spillFailure = e;
            throw e;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            spillable = false;
            Native.writerClose(handle);
            freeGrants();
        } finally {
            lock.unlock();
        }
        Native.drainLog();
    }

    /** Interrupts do not reach C, so each step is short and a kill is looked for between them. */
    private boolean run(Step step) throws IOException {
        task.killTaskIfInterrupted();
        lock.lock();
        try {
            checkSpill();
            return step.run();
        } finally {
            lock.unlock();
        }
    }

    private void grantMore() throws IOException {
        long bytes = acquireMemory(GRANT_BYTES);
        lock.lock();
        try {
            grantedBytes += bytes;
            checkSpill();
            Native.writerGrant(handle, bytes);
        } finally {
            lock.unlock();
        }
    }

    /** Whoever asked for the spill may have swallowed its failure. */
    private void checkSpill() throws IOException {
        if (spillFailure != null) {
            throw new IOException(spillFailure.getMessage(), spillFailure);
        }
    }

    private long freeGrants() {
        long bytes = grantedBytes;
        if (bytes > 0) {
            grantedBytes = 0;
            freeMemory(bytes);
        }
        return bytes;
    }
}
