package faro.harness;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import org.apache.spark.util.MutablePair;
import scala.Product2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** Records held in memory, from a file in which each follows its big-endian length. */
final class Input {
    /** What the file's records are, and so what is shuffled. */
    enum Kind {
        ROWS,    // UnsafeRows, as they are.
        LONGS,   // UnsafeRows, of which the second field goes through Kryo.
        STRINGS, // UTF-8, through Kryo.
        BYTES    // Anything, through Kryo, as PySpark's batches go.
    }

    final Kind kind;
    final int fields;
    final int count;

    private final byte[] bytes;
    private final int[] ends;
    private final int[] hashes;
    private final Object[] objects;

    Input(String file, String kind, int fields, int keyField) throws IOException {
        this.kind = Kind.valueOf(kind);
        this.fields = fields;
        bytes = Files.readAllBytes(Path.of(file));
        ByteBuffer lengths = ByteBuffer.wrap(bytes);
        IntStream.Builder found = IntStream.builder().add(0);
        for (int end = 0; end < bytes.length; found.add(end)) {
            end += 4 + lengths.getInt(end);
        }
        ends = found.build().toArray();
        count = ends.length - 1;
        hashes = IntStream.range(0, count)
                         .map(i
                                 -> Murmur3_x86_32.hashLong(
                                         fields > 0 ? rowAt(i).getLong(keyField) : i, 42))
                         .toArray();
        objects = this.kind == Kind.ROWS
                ? null
                : IntStream.range(0, count).mapToObj(this::object).toArray();
    }

    /** Each record's key, which is its partition. With `skewed`, half of them go to the first. */
    Integer[] keys(int partitions, boolean skewed) {
        Integer[] boxed = IntStream.range(0, partitions).boxed().toArray(Integer[] ::new);
        return Arrays.stream(hashes)
                .mapToObj(hash -> boxed[skewed && hash < 0 ? 0 : Math.floorMod(hash, partitions)])
                .toArray(Integer[] ::new);
    }

    /** Reuses its pair and row, as an exchange does. It starts again at the end of the input. */
    Iterator<Product2<Object, Object>> records(Integer[] keys, long first, long length) {
        return new AbstractIterator<>() {
            private final UnsafeRow row = new UnsafeRow(fields);
            private final MutablePair<Object, Object> pair = new MutablePair<>();
            private int index = (int) (first % count);
            private long left = length;

            @Override
            public boolean hasNext() {
                return left > 0;
            }

            @Override
            public Product2<Object, Object> next() {
                int i = index;
                index = i + 1 == count ? 0 : i + 1;
                left--;
                return pair.update(keys[i], objects == null ? pointAt(row, i) : objects[i]);
            }
        };
    }

    private UnsafeRow pointAt(UnsafeRow row, int i) {
        row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET + ends[i] + 4L, ends[i + 1] - ends[i] - 4);
        return row;
    }

    private UnsafeRow rowAt(int i) {
        return pointAt(new UnsafeRow(fields), i);
    }

    private Object object(int i) {
        byte[] record = Arrays.copyOfRange(bytes, ends[i] + 4, ends[i + 1]);
        return switch (kind) {
            case LONGS -> rowAt(i).getLong(1);
            case STRINGS -> new String(record, StandardCharsets.UTF_8);
            default -> record ;
        };
    }
}
