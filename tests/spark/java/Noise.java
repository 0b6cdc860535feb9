package faro.test;

import java.util.SplittableRandom;
import org.apache.spark.sql.api.java.UDF1;

/** The SQL function noise(seed): 100,000 bytes that no codec can shrink. */
public final class Noise implements UDF1<Long, byte[]> {
    private static final long serialVersionUID = 1;

    @Override
    public byte[] call(Long seed) {
        byte[] bytes = new byte[100_000];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }
}
