package faro.service;

import java.io.File;
import java.io.IOException;
import java.util.List;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/**
 * The handler, registry and server of Spark's shuffle service, on loopback. Its own launcher takes
 * every interface, and adds Scala, Hadoop and a metrics system, so this one starts sooner and is
 * smaller. It prints its port, and runs until its input ends.
 */
public final class SparkService {
    private SparkService() {}

    public static void main(String[] arguments) throws IOException {
        TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
        ExternalBlockHandler handler = new ExternalBlockHandler(conf, new File(arguments[0]));
        try (TransportContext context = new TransportContext(conf, handler, true);
                TransportServer server = context.createServer("127.0.0.1", 0, List.of())) {
            System.out.println(server.getPort());
            System.in.readAllBytes();
        }
        handler.close();
    }
}
