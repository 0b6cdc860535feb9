package faro.test;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.master.Master;
import org.apache.spark.deploy.worker.Worker;
import org.apache.spark.rpc.RpcEnv;
import scala.Option;

/**
 * A standalone master and its workers in this JVM, with each executor in a JVM of its own. Unlike
 * local-cluster it can give workers different loopback addresses, which Spark takes for hosts.
 */
public final class Standalone implements AutoCloseable {
    private final SparkConf conf = new SparkConf(false).set("spark.master.rest.enabled", "false");
    private final List<RpcEnv> members = new ArrayList<>();

    public Standalone() {
        members.add(Master.startRpcEnvAndEndpoint("127.0.0.1", 0, 0, conf)._1());
    }

    public String url() {
        return members.get(0).address().toSparkURL();
    }

    public void addWorker(String host, int cores, String directory) {
        members.add(Worker.startRpcEnvAndEndpoint(host, 0, 0, cores, 4096, new String[] {url()},
                directory, Option.apply(members.size()), conf, Option.empty()));
    }

    @Override
    public void close() {
        for (int i = members.size() - 1; i >= 0; i--) {
            members.get(i).shutdown();
            members.get(i).awaitTermination();
        }
    }
}
