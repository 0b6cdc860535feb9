package faro.test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import scala.Option;

/** Cuts a file at every length and flips each of its bytes, reading the shuffle after each. */
public final class DamageSweep {
    private final ShuffleDependency<?, ?, ?> dependency;
    private final int step;

    public DamageSweep(ShuffleDependency<?, ?, ?> dependency, boolean inOneBatch) {
        this.dependency = dependency;
        step = inOneBatch ? dependency.partitioner().numPartitions() : 1;
    }

    /** Returns the number of fetch failures. Any other failure, or any wrong row, is thrown. */
    public int sweep(String file) throws IOException {
        Path path = Path.of(file);
        byte[] sound = Files.readAllBytes(path);
        List<Object> expected = readAll();
        int failures = 0;
        for (int i = 0; i < sound.length; i++) {
            byte[] flipped = sound.clone();
            flipped[i] ^= (byte) (1 << i % 8);
            for (byte[] damaged : List.of(flipped, Arrays.copyOf(sound, i))) {
                Files.write(path, damaged);
                List<Object> found = readAll();
                for (int j = 0; j < found.size(); j++) {
                    if (found.get(j) != null && !found.get(j).equals(expected.get(j))) {
                        throw new AssertionError("Wrong rows after damage at byte " + i);
                    }
                }
                failures += found.contains(null) ? 1 : 0;
            }
        }
        Files.write(path, sound);
        return failures;
    }

    private List<Object> readAll() {
        List<Object> results = new ArrayList<>();
        for (int first = 0; first < dependency.partitioner().numPartitions(); first += step) {
            results.add(read(first, first + step));
        }
        return results;
    }

    /** The rows, or null if Spark would run the map again. */
    @SuppressWarnings("deprecation") // shuffleManager(), whose successor only Spark 4.3 has.
    private List<UnsafeRow> read(int first, int end) {
        TaskContext task = TaskContext$.MODULE$.empty();
        task.getLocalProperties().setProperty(
                SortShuffleManager.FETCH_SHUFFLE_BLOCKS_IN_BATCH_ENABLED_KEY(), "true");
        try {
            var metrics = task.taskMetrics().createTempShuffleReadMetrics();
            var reader = SparkEnv.get().shuffleManager().getReader(
                    dependency.shuffleHandle(), first, end, task, metrics);
            List<UnsafeRow> rows = new ArrayList<>();
            for (var records = reader.read(); records.hasNext();) {
                rows.add(((UnsafeRow) records.next()._2()).copy());
            }
            return rows;
        } catch (Exception e) {
            if (e instanceof FetchFailedException || e.getCause() instanceof FetchFailedException) {
                return null;
            }
            throw e;
        } finally {
            task.markTaskCompleted(Option.empty());
        }
    }
}
