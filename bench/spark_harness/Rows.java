package faro.harness;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;

/** Looks at a query's rows byte for byte, and at the exchanges that they went through. */
public final class Rows {
    private Rows() {}

    /** For each partition: its rows, a CRC-32 of them all in order, and the sum of their own. */
    public static String digest(Dataset<?> query) {
        RDD<InternalRow> rows = query.queryExecution().toRdd();
        // An action on the Dataset would set this. Adaptive execution sets it on another thread.
        rows.context().setLocalProperty(
                SortShuffleManager.FETCH_SHUFFLE_BLOCKS_IN_BATCH_ENABLED_KEY(), "true");
        boolean fromExchange =
                nodes(query)
                        .stream()
                        .takeWhile(node -> !(node instanceof ShuffleExchangeExec))
                        .allMatch(node -> node.nodeName().matches("Adaptive.*|AQE.*|.*QueryStage"));
        return rows.toJavaRDD()
                .mapPartitions(part -> digest(part, fromExchange))
                .collect()
                .toString();
    }

    private static Iterator<String> digest(Iterator<InternalRow> rows, boolean lookAhead) {
        CRC32 inOrder = new CRC32();
        long count = 0;
        long sum = 0;
        while (rows.hasNext()) {
            UnsafeRow row = (UnsafeRow) rows.next();
            if (lookAhead) {
                rows.hasNext(); // A row from an exchange must survive this.
            }
            byte[] bytes = row.getBytes();
            CRC32 alone = new CRC32();
            alone.update(bytes);
            inOrder.update(bytes);
            sum += alone.getValue();
            count++;
        }
        return List.of(List.of(count, inOrder.getValue(), sum).toString()).iterator();
    }

    /** Reads only the first rows of the first partition, and returns how many there were. */
    public static int take(Dataset<?> query, int count) {
        return query.queryExecution()
                .toRdd()
                .toJavaRDD()
                .map(InternalRow::numFields)
                .take(count)
                .size();
    }

    /** The result as a user sees it, a line for each row, in the query's order. */
    public static String answer(Dataset<?> query) {
        return query.collectAsList().stream().map(row -> row + "\n").collect(Collectors.joining());
    }

    /** Every node of the final plan, adaptive stages included, parents first. */
    public static List<SparkPlan> nodes(Dataset<?> query) {
        List<SparkPlan> nodes = new ArrayList<>();
        collect(query.queryExecution().executedPlan(), nodes);
        return nodes;
    }

    public static List<SparkPlan> exchanges(Dataset<?> query) {
        return nodes(query).stream().filter(ShuffleExchangeExec.class ::isInstance).toList();
    }

    /** The joins of the final plan, as names such as "SortMergeJoin(skew=true)". */
    public static String joins(Dataset<?> query) {
        return String.join(
                ",", nodes(query).stream().map(SparkPlan::nodeName).filter(Rows::isJoin).toList());
    }

    private static boolean isJoin(String name) {
        return name.contains("Join") || name.equals("CartesianProduct");
    }

    private static void collect(SparkPlan plan, List<SparkPlan> nodes) {
        nodes.add(plan);
        if (plan instanceof AdaptiveSparkPlanExec adaptive) {
            collect(adaptive.executedPlan(), nodes);
        } else if (plan instanceof QueryStageExec stage) {
            collect(stage.plan(), nodes);
        }
        for (var children = plan.children().iterator(); children.hasNext();) {
            collect(children.next(), nodes);
        }
        for (var subqueries = plan.subqueries().iterator(); subqueries.hasNext();) {
            collect(subqueries.next(), nodes);
        }
    }
}
