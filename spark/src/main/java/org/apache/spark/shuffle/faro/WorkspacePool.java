package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The faro_workspaces that keep writers' memory warm from one map task to the next, since the
 * kernel takes about as long to zero it afresh as a task takes to fill it. Spark does not know of
 * this memory, so it is held within a limit, and only while map tasks keep coming.
 */
final class WorkspacePool {
    private static final int IDLE_SECONDS = 10;

    private final long limitBytes;
    private final ArrayDeque<Long> idle = new ArrayDeque<>();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, work -> {
        Thread thread = new Thread(work, "faro-workspaces");
        thread.setDaemon(true);
        return thread;
    });
    private Future<?> expiry;

    WorkspacePool(long limitBytes) {
        this.limitBytes = limitBytes;
        timer.setRemoveOnCancelPolicy(true);
    }

    synchronized long borrow() throws IOException {
        return idle.isEmpty() ? Native.workspaceOpen() : idle.pop();
    }

    synchronized void giveBack(long workspace) {
        long idleBytes = idle.stream().mapToLong(Native::workspaceBytes).sum();
        if (timer.isShutdown() || idleBytes + Native.workspaceBytes(workspace) > limitBytes) {
            Native.workspaceClose(workspace);
            return;
        }
        idle.push(workspace);
        if (expiry != null) {
            expiry.cancel(false);
        }
        expiry = timer.schedule(this::closeIdle, IDLE_SECONDS, TimeUnit.SECONDS);
    }

    synchronized void stop() {
        timer.shutdownNow();
        closeIdle();
    }

    private synchronized void closeIdle() {
        while (!idle.isEmpty()) {
            Native.workspaceClose(idle.pop());
        }
    }
}
