package faro.test;

import org.apache.spark.ShuffleSuite;
import org.apache.spark.SparkConf;

/** Spark's ShuffleSuite, which is abstract and ignores system properties, under Faro's manager. */
public final class ShuffleSuites {
    private ShuffleSuites() {}

    private static SparkConf useFaro(SparkConf conf) {
        return conf.set("spark.shuffle.manager", System.getProperty("spark.shuffle.manager"))
                .set("spark.ui.enabled", "false")
                .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    }

    @SuppressWarnings("unchecked") // Of the methods that Scala's traits leave in the parent.
    public static final class Default extends ShuffleSuite {
        private static final long serialVersionUID = 1;

        public Default() {
            useFaro(conf());
        }
    }

    @SuppressWarnings("unchecked")
    public static final class Kryo extends ShuffleSuite {
        private static final long serialVersionUID = 1;

        public Kryo() {
            useFaro(conf()).set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
        }
    }

    /** Map ids are then partition numbers, so a retried map meets its earlier attempt's files. */
    @SuppressWarnings("unchecked")
    public static final class OldFetchProtocol extends ShuffleSuite {
        private static final long serialVersionUID = 1;

        public OldFetchProtocol() {
            useFaro(conf()).set("spark.shuffle.useOldFetchProtocol", "true");
        }
    }
}
