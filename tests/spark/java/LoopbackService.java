package faro.test;

import com.codahale.metrics.Meter;
import java.io.IOException;
import java.util.List;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** Spark's own shuffle service, bound to loopback, which its usual launcher cannot do. */
public final class LoopbackService implements AutoCloseable {
    private final ExternalBlockHandler handler;
    private final TransportContext context;
    private final TransportServer server;

    public LoopbackService() throws IOException {
        TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
        handler = new ExternalBlockHandler(conf, null);
        context = new TransportContext(conf, handler, true);
        server = context.createServer("127.0.0.1", 0, List.of());
    }

    public int port() {
        return server.getPort();
    }

    public long bytesServed() {
        var meter = handler.getAllMetrics().getMetrics().get("blockTransferRateBytes");
        return ((Meter) meter).getCount();
    }

    @Override
    public void close() {
        server.close();
        context.close();
        handler.close();
    }
}
