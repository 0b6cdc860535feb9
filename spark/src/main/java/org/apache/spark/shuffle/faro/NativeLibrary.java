package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.slf4j.LoggerFactory;

/**
 * Loads the library in the jar. Each class loader unpacks a copy of its own, since the JVM lets
 * only one of them load a given file, and deletes it as soon as it is mapped.
 */
final class NativeLibrary {
    /** Its message names the cause, and reads on from "because". */
    static final class LoadException extends RuntimeException {
        private static final long serialVersionUID = 1;

        LoadException(String message, Throwable cause) {
            super(message, cause);
        }
    }

    private static final String FILE_NAME = "libfaro_jni.so";

    private static boolean loaded;

    private NativeLibrary() {}

    static synchronized void load(SparkConf conf) {
        if (loaded) {
            return;
        }
        String directory = Setting.LIBRARY_DIR.of(conf);
        if (directory.isEmpty()) {
            directory = System.getProperty("java.io.tmpdir");
        }
        try (InputStream in = NativeLibrary.class.getResourceAsStream(
                     "/native/" + platform() + '/' + FILE_NAME)) {
            if (in == null) {
                throw new LoadException(
                        "faro-spark.jar has no native library for " + platform(), null);
            }
            unpackAndLoad(in, Paths.get(directory).toAbsolutePath());
        } catch (IOException | LinkageError e) {
            throw new LoadException("Faro's native library could not be loaded from " + directory
                            + " (" + e + "). If that directory is read-only or mounted "
                            + "noexec, name another in " + Setting.LIBRARY_DIR,
                    e);
        }
        loaded = true;
        LoggerFactory.getLogger(FaroShuffleManager.class)
                .info("Faro {} is loaded, with {} kernels", Native.version(), Native.kernels());
    }

    private static void unpackAndLoad(InputStream in, Path parent) throws IOException {
        // Only this user can enter the directory, so no one else can swap the file.
        Path directory = Files.createTempDirectory(Files.createDirectories(parent), "faro-");
        Path file = directory.resolve(FILE_NAME);
        try {
            Files.copy(in, file);
            System.load(file.toString());
        } finally {
            Files.deleteIfExists(file);
            Files.delete(directory);
        }
    }

    private static String platform() {
        String machine = System.getProperty("os.arch");
        return System.getProperty("os.name").toLowerCase(Locale.ROOT) + '-'
                + (machine.equals("amd64") ? "x86_64" : machine);
    }
}
