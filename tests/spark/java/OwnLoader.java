package faro.test;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import org.apache.spark.SparkConf;

/** Loads Faro's classes and library afresh from a jar, whatever the class path holds. */
public final class OwnLoader extends URLClassLoader {
    public OwnLoader(String jar) throws MalformedURLException {
        super(new URL[] {new File(jar).toURI().toURL()}, OwnLoader.class.getClassLoader());
    }

    public void newExecutorManager(SparkConf conf) throws ReflectiveOperationException {
        loadClass("org.apache.spark.shuffle.faro.FaroShuffleManager")
                .getConstructor(SparkConf.class, boolean.class)
                .newInstance(conf, false);
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException {
        if (!name.startsWith("org.apache.spark.shuffle.faro.")) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : findClass(name);
    }

    @Override
    public URL getResource(String name) {
        boolean faros = name.startsWith("native/") || name.contains("shuffle/faro/");
        return faros ? findResource(name) : super.getResource(name);
    }
}
