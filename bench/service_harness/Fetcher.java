package faro.service;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.sasl.SecretKeyHolder;
import org.apache.spark.network.server.NoOpRpcHandler;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;
import org.apache.spark.network.shuffle.OneForOneBlockFetcher;
import org.apache.spark.network.shuffle.protocol.ExecutorShuffleInfo;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** Spark's own client of a shuffle service on loopback, for one executor of one application. */
public final class Fetcher implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final String APP = "app";
    private static final String EXECUTOR = "1";

    private final int port;
    private final TransportConf conf;
    private final ExternalBlockStoreClient client;
    private final List<AutoCloseable> held = new ArrayList<>();

    /** A null secret turns authentication off. */
    public Fetcher(int port, String secret, Map<String, String> settings) {
        this.port = port;
        conf = new TransportConf("shuffle", new MapConfigProvider(settings));
        SecretKeyHolder holder = new SecretKeyHolder() {
            @Override
            public String getSaslUser(String app) {
                return "sparkSaslUser";
            }

            @Override
            public String getSecretKey(String app) {
                return secret;
            }
        };
        client = new ExternalBlockStoreClient(conf, holder, secret != null, 60_000);
        client.init(APP);
    }

    public void register(List<String> directories) throws IOException, InterruptedException {
        var info = new ExecutorShuffleInfo(directories.toArray(String[] ::new), 64, "sort");
        client.registerWithShuffleServer(HOST, port, EXECUTOR, info);
    }

    /**
     * Reads as reducers do: each asks for its partition of every map, and `inFlight` of them run at
     * once. Returns the sum of the blocks' CRC-32s if asked to check, and of their sizes if not.
     */
    public long reduce(int shuffle, int maps, int partitions, int passes, int inFlight,
            boolean check) throws InterruptedException, IOException {
        Semaphore slots = new Semaphore(inFlight);
        Totals totals = new Totals(check);
        for (int reducer = 0; reducer < passes * partitions; reducer++) {
            String[] blocks = blocksOf(shuffle, maps, reducer % partitions);
            slots.acquire();
            client.fetchBlocks(HOST, port, EXECUTOR, blocks, totals.listener(maps, slots), null);
        }
        slots.acquire(inFlight);
        return totals.result();
    }

    /** Opens connections that last until close, and has them all read a partition at once. */
    public long crowd(int connections, int shuffle, int maps)
            throws InterruptedException, IOException {
        var context = new TransportContext(conf, new NoOpRpcHandler(), false, true);
        TransportClientFactory factory = context.createClientFactory();
        List<TransportClient> links = new ArrayList<>();
        for (int i = 0; i < connections; i++) {
            links.add(factory.createUnmanagedClient(HOST, port));
        }
        held.addAll(links);
        held.addAll(List.of(factory, context));
        Semaphore done = new Semaphore(0);
        Totals totals = new Totals(false);
        for (TransportClient link : links) {
            String[] blocks = blocksOf(shuffle, maps, 0);
            new OneForOneBlockFetcher(
                    link, APP, EXECUTOR, blocks, totals.listener(maps, done), conf)
                    .start();
        }
        done.acquire(connections);
        return totals.result();
    }

    public String diagnose(int shuffle, long map, int reduce, long checksum, String algorithm) {
        return client
                .diagnoseCorruption(HOST, port, EXECUTOR, shuffle, map, reduce, checksum, algorithm)
                .name();
    }

    public List<String> directories() throws InterruptedException, ExecutionException {
        var reply = new CompletableFuture<Map<String, String[]>>();
        client.getHostLocalDirs(HOST, port, new String[] {EXECUTOR}, reply);
        return List.of(reply.get().get(EXECUTOR));
    }

    public int remove(List<String> names)
            throws IOException, InterruptedException, ExecutionException {
        return client.removeBlocks(HOST, port, EXECUTOR, names.toArray(String[] ::new)).get();
    }

    @Override
    public void close() {
        for (AutoCloseable resource : held) {
            try {
                resource.close();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
        client.close();
    }

    private static String[] blocksOf(int shuffle, int maps, int partition) {
        String[] blocks = new String[maps];
        for (int map = 0; map < maps; map++) {
            blocks[map] = "shuffle_" + shuffle + "_" + map + "_" + partition;
        }
        return blocks;
    }

    private static final class Totals {
        private final boolean check;
        private final AtomicLong sum = new AtomicLong();
        private volatile Throwable failure;

        Totals(boolean check) {
            this.check = check;
        }

        long result() throws IOException {
            if (failure != null) {
                throw new IOException(failure);
            }
            return sum.get();
        }

        /** Releases `done` once it has heard of that many blocks. */
        BlockFetchingListener listener(int blocks, Semaphore done) {
            AtomicInteger left = new AtomicInteger(blocks);
            return new BlockFetchingListener() {
                @Override
                public void onBlockFetchSuccess(String block, ManagedBuffer data) {
                    try {
                        sum.addAndGet(check ? crcOf(data.nioByteBuffer()) : data.size());
                    } catch (IOException e) {
                        failure = e;
                    }
                    countDown();
                }

                @Override
                public void onBlockFetchFailure(String block, Throwable cause) {
                    failure = cause;
                    countDown();
                }

                private void countDown() {
                    if (left.decrementAndGet() == 0) {
                        done.release();
                    }
                }
            };
        }

        private static long crcOf(ByteBuffer bytes) {
            CRC32 crc = new CRC32();
            crc.update(bytes);
            return crc.getValue();
        }
    }
}
