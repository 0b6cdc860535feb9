package org.apache.spark.shuffle.faro;

import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;

/** The maps and partitions that one reader covers. Both ends are exclusive. */
final class ReadRange {
    private final int shuffleId;
    private final int startMap;
    private final int endMap;
    private final int startPartition;
    private final int endPartition;

    ReadRange(int shuffleId, int startMap, int endMap, int startPartition, int endPartition) {
        this.shuffleId = shuffleId;
        this.startMap = startMap;
        this.endMap = endMap;
        this.startPartition = startPartition;
        this.endPartition = endPartition;
    }

    /** By location: each block that is not empty, with its reported size and its map's index. */
    Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks() {
        return SparkEnv.get().mapOutputTracker().getMapSizesByExecutorId(
                shuffleId, startMap, endMap, startPartition, endPartition);
    }

    boolean fetchesInBatches(TaskContext task) {
        return SortShuffleManager.canUseBatchFetch(startPartition, endPartition, task);
    }
}
