package org.apache.spark.shuffle.faro;

import java.util.function.Supplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.collection.Seq;

/**
 * Turns the one kind of damage that the decoder never sees into a fetch failure.
 *
 * <p>A damaged index can give a block a negative length. If the file is on this host, Spark then
 * throws an IllegalArgumentException before it opens the block, and retries the reducer in vain.
 * Looking at the indexes only after such an exception costs a healthy shuffle nothing.
 */
final class IndexGuard<T> extends AbstractIterator<T> {
    private final ReadRange range;
    private final Iterator<T> records;

    IndexGuard(ReadRange range, Supplier<Iterator<T>> read) {
        this.range = range;
        try {
            records = read.get(); // A reader that sorts takes in every block at once.
        } catch (IllegalArgumentException e) {
            throw blame(e);
        }
    }

    @Override
    public boolean hasNext() {
        try {
            return records.hasNext();
        } catch (IllegalArgumentException e) {
            throw blame(e);
        }
    }

    @Override
    public T next() {
        return records.next();
    }

    private RuntimeException blame(IllegalArgumentException cause) {
        Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> places =
                range.blocks();
        while (places.hasNext()) {
            Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>> place = places.next();
            Iterator<Tuple3<BlockId, Object, Object>> blocks = place._2().iterator();
            while (blocks.hasNext()) {
                Tuple3<BlockId, Object, Object> block = blocks.next();
                ShuffleBlockId id = (ShuffleBlockId) block._1();
                if (lengthOnThisHost(place._1(), id) < 0) {
                    // Making it marks the task, so Spark sees it through the wrapper.
                    return new IllegalStateException(new FetchFailedException(place._1(),
                            id.shuffleId(), id.mapId(), (Integer) block._3(), id.reduceId(),
                            "The index of " + id + " is damaged", cause));
                }
            }
        }
        return cause;
    }

    /** Zero for a block that comes over the network, where Spark deals with it. */
    private static long lengthOnThisHost(BlockManagerId location, BlockId block) {
        BlockManager manager = SparkEnv.get().blockManager();
        if (location.executorId().equals(manager.blockManagerId().executorId())) {
            return manager.getLocalBlockData(block).size();
        }
        Option<String[]> directories = manager.hostLocalDirManager().isEmpty()
                ? Option.empty()
                : manager.hostLocalDirManager().get().getCachedHostLocalDirsFor(
                          location.executorId());
        return directories.isEmpty()
                ? 0
                : manager.getHostLocalShuffleData(block, directories.get()).size();
    }
}
