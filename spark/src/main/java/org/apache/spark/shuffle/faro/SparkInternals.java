package org.apache.spark.shuffle.faro;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MapStatus$;
import org.apache.spark.sql.execution.UnsafeRowSerializer;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.storage.BlockManagerId;

/**
 * What must be reached by reflection, being private or different between Spark's versions.
 * Initializing this class finds all of it, or fails with a LinkageError that names what is missing.
 */
final class SparkInternals {
    private static final String SQL_ROW_CHECKSUM =
            "org.apache.spark.sql.catalyst.expressions.UnsafeRowChecksum";

    private static final Field NUM_FIELDS;
    private static final Field DATA_SIZE;
    private static final Method ROW_CHECKSUMS; // Null before Spark 4.1.
    private static final Method NEW_MAP_STATUS;

    static {
        try {
            NUM_FIELDS = serializerField("numFields", int.class);
            DATA_SIZE = serializerField("dataSize", SQLMetric.class);
            ROW_CHECKSUMS = rowChecksumsMethod();
            NEW_MAP_STATUS = ROW_CHECKSUMS == null
                    ? MapStatus$.class.getMethod(
                              "apply", BlockManagerId.class, long[].class, long.class)
                    : MapStatus$.class.getMethod(
                              "apply", BlockManagerId.class, long[].class, long.class, long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    private SparkInternals() {}

    /** Whether the records need no ordering and no combining. */
    static boolean onlyMoves(ShuffleDependency<?, ?, ?> dependency) {
        return dependency.keyOrdering().isEmpty() && dependency.aggregator().isEmpty();
    }

    /** Whether the records are SQL rows that only need moving. */
    static boolean carriesRows(ShuffleDependency<?, ?, ?> dependency) {
        return dependency.serializer().getClass() == UnsafeRowSerializer.class
                && onlyMoves(dependency);
    }

    static int rowFields(ShuffleDependency<?, ?, ?> dependency) {
        return (Integer) reflect(() -> NUM_FIELDS.get(dependency.serializer()));
    }

    /** The exchange's "data size" metric, on which join choices rest. May be null. */
    static SQLMetric dataSize(ShuffleDependency<?, ?, ?> dependency) {
        return (SQLMetric) reflect(() -> DATA_SIZE.get(dependency.serializer()));
    }

    static boolean wantsRowChecksums(ShuffleDependency<?, ?, ?> dependency) {
        return rowChecksums(dependency).length > 0;
    }

    static boolean canComputeRowChecksums(ShuffleDependency<?, ?, ?> dependency) {
        Object[] checksums = rowChecksums(dependency);
        return checksums.length == 0
                || (carriesRows(dependency)
                        && checksums[0].getClass().getName().equals(SQL_ROW_CHECKSUM));
    }

    static MapStatus mapStatus(
            BlockManagerId location, long[] sizes, long mapId, long rowChecksum) {
        Object[] arguments = ROW_CHECKSUMS == null
                ? new Object[] {location, sizes, mapId}
                : new Object[] {location, sizes, mapId, rowChecksum};
        return (MapStatus) reflect(() -> NEW_MAP_STATUS.invoke(MapStatus$.MODULE$, arguments));
    }

    private static Object[] rowChecksums(ShuffleDependency<?, ?, ?> dependency) {
        Object checksums =
                ROW_CHECKSUMS == null ? null : reflect(() -> ROW_CHECKSUMS.invoke(dependency));
        return checksums == null ? new Object[0] : (Object[]) checksums;
    }

    private static Field serializerField(String name, Class<?> type) throws NoSuchFieldException {
        for (Field field : UnsafeRowSerializer.class.getDeclaredFields()) {
            if (field.getName().equals(name) && field.getType() == type) {
                field.setAccessible(true);
                return field;
            }
        }
        throw new NoSuchFieldException(UnsafeRowSerializer.class.getName() + '.' + name);
    }

    private static Method rowChecksumsMethod() {
        try {
            return ShuffleDependency.class.getMethod("rowBasedChecksums");
        } catch (NoSuchMethodException e) {
            return null;
        }
    }

    private interface Reflection {
        Object get() throws ReflectiveOperationException;
    }

    private static Object reflect(Reflection reflection) {
        try {
            return reflection.get();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
