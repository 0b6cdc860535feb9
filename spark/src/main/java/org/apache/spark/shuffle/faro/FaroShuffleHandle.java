package org.apache.spark.shuffle.faro;

import java.util.function.IntSupplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;

/**
 * Marks a shuffle as Faro's, and gives the version of the frames that the driver expects.
 *
 * <p>A task may deserialize its handle in another class loader than the manager's. Were it then
 * taken for one of Spark's, the parent's writer would buffer a reused row and return wrong data. So
 * a handle is known by its class's name, and read through an interface of the JDK.
 */
final class FaroShuffleHandle<K, V, C> extends BaseShuffleHandle<K, V, C> implements IntSupplier {
    private static final long serialVersionUID = 1;

    private final int framesVersion;

    FaroShuffleHandle(int shuffleId, ShuffleDependency<K, V, C> dependency) {
        super(shuffleId, dependency);
        framesVersion = Native.FRAMES_VERSION;
    }

    @Override
    public int getAsInt() {
        return framesVersion;
    }

    static boolean marks(ShuffleHandle handle) {
        if (!handle.getClass().getName().equals(FaroShuffleHandle.class.getName())) {
            return false;
        }
        int version = ((IntSupplier) handle).getAsInt();
        if (version != Native.FRAMES_VERSION) {
            throw new IllegalStateException("The driver's Faro uses frames of version " + version
                    + " and this executor's of " + Native.FRAMES_VERSION
                    + ". Give both the same faro-spark.jar.");
        }
        return true;
    }
}
