package faro.test;

import java.io.File;
import java.io.IOException;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.sql.api.java.UDF2;

/** The SQL function mischief(kind, now): when `now` is true, something happens to the task. */
public final class Mischief implements UDF2<String, Boolean, Boolean> {
    private static final long serialVersionUID = 1;

    @Override
    public Boolean call(String kind, Boolean now) throws Exception {
        TaskContext task = TaskContext.get();
        boolean firstAttempt = task.attemptNumber() == 0 && task.stageAttemptNumber() == 0;
        if (now) {
            switch (kind) {
            case "exception" -> throw new IOException("mischief");
            case "error" -> throw new AssertionError("mischief");
            case "kill" -> cancelJobs(task);
            case "squeeze" -> new Rival(task.taskMemoryManager()).run();
            case "squeeze from another thread" -> {
                Thread thread = new Thread(new Rival(task.taskMemoryManager()));
                thread.start();
                thread.join();
            }
            case "straggle" -> Thread.sleep(firstAttempt ? 120_000 : 0);
            case "halt" -> {
                if (firstAttempt) {
                    Runtime.getRuntime().halt(1);
                }
            }
            case "remove spills" -> removeTempFiles();
            default -> throw new IllegalArgumentException(kind);
            }
        }
        return true;
    }

    /** In local mode. Returns to the writer once the kill has arrived. */
    private static void cancelJobs(TaskContext task) throws InterruptedException {
        SparkContext.getOrCreate().cancelStage(task.stageId(), "mischief");
        while (!task.isInterrupted()) {
            Thread.sleep(10);
        }
    }

    private static void removeTempFiles() {
        var files = SparkEnv.get().blockManager().diskBlockManager().getAllFiles().iterator();
        while (files.hasNext()) {
            File file = files.next();
            if (file.getName().startsWith("temp_")) {
                file.delete();
            }
        }
    }

    /** An operator that wants all of the task's memory for a moment. */
    private static final class Rival extends MemoryConsumer implements Runnable {
        Rival(TaskMemoryManager manager) {
            super(manager, manager.getTungstenMemoryMode());
        }

        @Override
        public void run() {
            freeMemory(acquireMemory(1L << 40));
        }

        @Override
        public long spill(long size, MemoryConsumer trigger) {
            return 0;
        }
    }
}
