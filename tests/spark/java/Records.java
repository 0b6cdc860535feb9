package faro.test;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.KryoSerializable;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * RDD jobs. Each gives a summary of its partitions that depends on every record and their order.
 */
public final class Records {
    private Records() {}

    public static String run(SparkContext context, String job) {
        JavaPairRDD<Integer, String> pairs = pairs(context, 20_000);
        JavaPairRDD<Integer, ?> result = switch (job) {
            case "partitionBy" -> pairs.partitionBy(new HashPartitioner(7));
            case "manyPartitions" -> pairs.partitionBy(new HashPartitioner(300)).coalesce(2);
            case "sortByKey" -> pairs.sortByKey(true, 5).coalesce(1);
            case "groupByKey" -> pairs.groupByKey(5).mapValues(Records::list).sortByKey(true, 1);
            case "join" -> pairs.join(pairs(context, 500), 4).sortByKey(true, 1);
            case "objects" ->
                pairs.mapValues(text -> new ArrayList<>(Arrays.asList(text, null, text.length())))
                        .partitionBy(new HashPartitioner(3));
            case "largeRecords" ->
                pairs(context, 12)
                        .mapValues(Records::megabytes)
                        .partitionBy(new HashPartitioner(2))
                        .mapValues(Arrays::hashCode);
            case "empty" -> pairs(context, 0).partitionBy(new HashPartitioner(3));
            case "reduceByKey" -> pairs.mapValues(String::length).reduceByKey(Integer::sum, 3);
            case "badReader" ->
                pairs.mapValues(text -> new ReadsTooFar()).partitionBy(new HashPartitioner(2));
            case "badPartitioner" -> pairs.partitionBy(new OutOfRange());
            default -> throw new IllegalArgumentException(job);
        };
        return summary(result);
    }

    public static JavaPairRDD<Integer, String> sorted(SparkContext context) {
        return pairs(context, 20_000).repartitionAndSortWithinPartitions(new HashPartitioner(4));
    }

    private static JavaPairRDD<Integer, String> pairs(SparkContext context, int count) {
        return JavaSparkContext.fromSparkContext(context)
                .parallelize(IntStream.range(0, count).boxed().toList(), 3)
                .mapToPair(i -> new Tuple2<>(i * 31 % 1009, "value " + i));
    }

    public static <K, V> String summary(JavaPairRDD<K, V> result) {
        return result.mapPartitions(Records::summarize).collect().toString();
    }

    private static <T> Iterator<String> summarize(Iterator<T> records) {
        long count = 0;
        long hash = 0;
        for (; records.hasNext(); count++) {
            hash = hash * 1_000_003 + records.next().toString().hashCode();
        }
        return List.of(count + ":" + hash).iterator();
    }

    private static String list(Iterable<String> values) {
        return String.join(";", values);
    }

    private static byte[] megabytes(String seed) {
        byte[] bytes = new byte[3_000_000];
        new Random(seed.hashCode()).nextBytes(bytes);
        return bytes;
    }

    /** Kryo's message for the end of its input, which Spark takes for the end of a block. */
    private static final class ReadsTooFar implements KryoSerializable {
        @Override
        public void write(Kryo kryo, Output output) {}

        @Override
        public void read(Kryo kryo, Input input) {
            throw new KryoException("Buffer underflow.");
        }
    }

    private static final class OutOfRange extends Partitioner {
        private static final long serialVersionUID = 1;

        @Override
        public int numPartitions() {
            return 4;
        }

        @Override
        public int getPartition(Object key) {
            return (Integer) key % 6 - 1;
        }
    }
}
