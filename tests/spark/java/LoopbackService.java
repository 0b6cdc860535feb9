package faro.test;

import com.codahale.metrics.Meter;
import java.io.IOException;
import java.util.ArrayList;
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
    private final List<TransportServer> servers = new ArrayList<>();

    /** Each executor looks for the service at its own address, on one port. */
    public LoopbackService(List<String> hosts) throws IOException {
        TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
        handler = new ExternalBlockHandler(conf, null);
        context = new TransportContext(conf, handler, true);
        for (String host : hosts) {
            servers.add(context.createServer(host, servers.isEmpty() ? 0 : port(), List.of()));
        }
    }

    public int port() {
        return servers.get(0).getPort();
    }

    public long bytesServed() {
        var meter = handler.getAllMetrics().getMetrics().get("blockTransferRateBytes");
        return ((Meter) meter).getCount();
    }

    @Override
    public void close() {
        servers.forEach(TransportServer::close);
        context.close();
        handler.close();
    }
}
