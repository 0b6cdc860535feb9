package org.apache.spark.shuffle.faro;

import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.apache.spark.Aggregator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.serializer.DeserializationStream;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.objenesis.ObjenesisStd;
import scala.Option;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.math.Ordering;
import scala.reflect.ClassTag;

/**
 * A dependency under which Spark's reader yields each block as one record, whose value is the
 * block's stream. The reader stacks five iterators on every record, which costs more than decoding
 * a row does; this way it pays for them once a block, and {@link Blocks} joins the streams.
 */
final class WholeBlocks extends ShuffleDependency<Object, Object, InputStream> {
    private static final long serialVersionUID = 1;
    private static final WholeBlocks DEPENDENCY = new ObjenesisStd().newInstance(WholeBlocks.class);
    private static final Serializer SERIALIZER = new BlockSerializer();

    /** Never run: the parent's constructor would register a new shuffle. */
    private WholeBlocks() {
        super(null, null, null, null, null, false, null, null, null, null);
    }

    static BaseShuffleHandle<Object, Object, InputStream> handle(int shuffleId) {
        return new BaseShuffleHandle<>(shuffleId, DEPENDENCY);
    }

    @Override
    public Serializer serializer() {
        return SERIALIZER;
    }

    @Override
    public Option<Ordering<Object>> keyOrdering() {
        return Option.empty();
    }

    @Override
    public Option<Aggregator<Object, Object, InputStream>> aggregator() {
        return Option.empty();
    }

    private static final class BlockSerializer extends Serializer {
        @Override
        public SerializerInstance newInstance() {
            return new BlockDeserializer();
        }

        @Override
        public boolean supportsRelocationOfSerializedObjects() {
            return true; // Batch fetch depends on it.
        }
    }

    private static final class BlockDeserializer extends SerializerInstance {
        @Override
        public DeserializationStream deserializeStream(InputStream block) {
            return new OneBlock(block);
        }

        @Override
        public SerializationStream serializeStream(OutputStream out) {
            throw new UnsupportedOperationException();
        }

        @Override
        public <T> ByteBuffer serialize(T value, ClassTag<T> tag) {
            throw new UnsupportedOperationException();
        }

        @Override
        public <T> T deserialize(ByteBuffer bytes, ClassTag<T> tag) {
            throw new UnsupportedOperationException();
        }

        @Override
        public <T> T deserialize(ByteBuffer bytes, ClassLoader loader, ClassTag<T> tag) {
            throw new UnsupportedOperationException();
        }
    }

    private static final class OneBlock extends DeserializationStream {
        private final InputStream block;

        OneBlock(InputStream block) {
            this.block = block;
        }

        @Override
        public Iterator<Tuple2<Object, Object>> asKeyValueIterator() {
            return Option.apply(new Tuple2<Object, Object>(null, block)).iterator();
        }

        @Override
        public <T> T readObject(ClassTag<T> tag) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {} // The block is its consumer's to close.
    }
}
