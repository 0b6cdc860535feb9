package org.apache.spark.shuffle.faro;

import java.util.Arrays;
import java.util.Locale;
import java.util.function.Function;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/** Faro's settings. This table drives their parsing and, through {@link #main}, their reference. */
final class Setting<T> {
    private static final String PREFIX = "spark.faro.";

    static final Setting<Boolean> ENABLED = new Setting<>("enabled", "true", Setting::parseBoolean,
            "Whether Faro takes new shuffles. `SET` changes it for a running session.");
    static final Setting<Long> MEMORY = new Setting<>("memory", "0", Setting::parseSize,
            "The native memory that an executor's writers share, such as `512m`. 0 means a "
                    + "quarter of the container's overhead or, with "
                    + "`spark.memory.offHeap.enabled`, that pool.");
    static final Setting<Long> DISK_LIMIT = new Setting<>("diskLimit", "0", Setting::parseSize,
            "The most that Faro's data files and spills may total on one executor, such as "
                    + "`200g`. A task that would pass it fails. 0 means no limit.");
    static final Setting<Boolean> REPORT_TRUE_SIZES = new Setting<>("reportTrueSizes", "false",
            Setting::parseBoolean,
            "Give the planner the stored size of each block, not the size that Spark would have "
                    + "written. Adaptive execution then makes fewer, larger tasks.");
    static final Setting<String> LIBRARY_DIR = new Setting<>("libraryDir", "", Function.identity(),
            "Where the native library is unpacked while it loads. Empty means `java.io.tmpdir`. "
                    + "Set it if that is mounted `noexec`.");
    static final Setting<String[]> EXCLUDE_CALLERS = new Setting<>("excludeCallers", "",
            Setting::parseList,
            "Class names, or parts of them, separated by commas. Shuffles that these classes "
                    + "create stay with Spark. For libraries that read shuffle blocks by "
                    + "themselves.");

    private static final Setting<?>[] ALL = {
            ENABLED, MEMORY, DISK_LIMIT, REPORT_TRUE_SIZES, LIBRARY_DIR, EXCLUDE_CALLERS};

    final String key;
    private final String defaultText;
    private final Function<String, T> parser;
    private final String help;

    private Setting(String name, String defaultText, Function<String, T> parser, String help) {
        this.key = PREFIX + name;
        this.defaultText = defaultText;
        this.parser = parser;
        this.help = help;
    }

    T of(SparkConf conf) {
        return parse(conf.get(key, defaultText));
    }

    T parse(String text) {
        try {
            return parser.apply(text.trim());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(key + " is '" + text + "': " + e.getMessage(), e);
        }
    }

    /** Throws for a value that makes no sense, and warns of a key that means nothing. */
    static void check(SparkConf conf) {
        for (Setting<?> setting : ALL) {
            setting.of(conf);
        }
        for (Tuple2<String, String> entry : conf.getAllWithPrefix(PREFIX)) {
            String key = PREFIX + entry._1();
            if (Arrays.stream(ALL).noneMatch(setting -> setting.key.equals(key))) {
                LoggerFactory.getLogger(Setting.class)
                        .warn("{} is not a setting of Faro, which has {}", key,
                                Arrays.toString(ALL));
            }
        }
    }

    @Override
    public String toString() {
        return key;
    }

    private static boolean parseBoolean(String text) {
        switch (text.toLowerCase(Locale.ROOT)) {
        case "true":
            return true;
        case "false":
            return false;
        default:
            throw new IllegalArgumentException("it must be true or false");
        }
    }

    /** Spark's memory settings take a bare number as MiB, and its other sizes as bytes. */
    private static long parseSize(String text) {
        long bytes = JavaUtils.byteStringAsBytes(text);
        if (bytes > 0 && bytes < 1 << 20 && text.chars().allMatch(Character::isDigit)) {
            throw new IllegalArgumentException("it needs a unit, as in " + text + "m");
        }
        return bytes;
    }

    private static String[] parseList(String text) {
        return Arrays.stream(text.split(","))
                .map(String::trim)
                .filter(item -> !item.isEmpty())
                .toArray(String[] ::new);
    }

    /** Prints the table of settings in docs/spark.md. */
    public static void main(String[] arguments) {
        System.out.println("| Setting | Default | Meaning |\n| --- | --- | --- |");
        for (Setting<?> setting : ALL) {
            String value =
                    setting.defaultText.isEmpty() ? "empty" : '`' + setting.defaultText + '`';
            System.out.println("| `" + setting.key + "` | " + value + " | " + setting.help + " |");
        }
    }
}
