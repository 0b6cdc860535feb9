package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.SerializerManager;
import org.apache.spark.storage.BlockId;
import org.apache.spark.util.TaskCompletionListener;
import org.objenesis.ObjenesisStd;
import org.objenesis.instantiator.ObjectInstantiator;

/**
 * Gives Spark's reader a {@link FrameInputStream} wherever it would open a decompressor. Only there
 * does an IOException become a fetch failure, which reruns the map; anywhere else it fails the job.
 */
final class FrameOpener extends SerializerManager implements TaskCompletionListener {
    // Not ObjenesisHelper, whose cache goes by name and would mix up class loaders.
    private static final ObjectInstantiator<FrameOpener> INSTANTIATOR =
            new ObjenesisStd().getInstantiatorOf(FrameOpener.class);

    private DecoderPool decoders;
    private FrameInputStream current; // Spark reads one block at a time.
    private boolean taskEnded;

    /** Never run: the parent's constructor sets up Kryo, and the reader wants only wrapStream. */
    private FrameOpener() {
        super(null, null);
    }

    static FrameOpener create(DecoderPool decoders, TaskContext task) {
        FrameOpener opener = INSTANTIATOR.newInstance();
        opener.decoders = decoders;
        task.addTaskCompletionListener(opener);
        return opener;
    }

    @Override
    public synchronized InputStream wrapStream(BlockId block, InputStream stored) {
        closeCurrent();
        current = new FrameInputStream(decoders, block, stored);
        InputStream stream = current;
        if (taskEnded) {
            closeCurrent(); // A thread that outlived its task would leave the block open for ever.
        }
        return stream;
    }

    /**
     * A reader is abandoned by LIMIT, a failure or a kill, and may be in another thread's hands.
     */
    @Override
    public synchronized void onTaskCompletion(TaskContext task) {
        taskEnded = true;
        closeCurrent();
    }

    private void closeCurrent() {
        try {
            if (current != null) {
                current.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            current = null;
        }
    }
}
