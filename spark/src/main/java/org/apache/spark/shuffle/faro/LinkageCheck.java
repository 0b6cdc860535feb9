package org.apache.spark.shuffle.faro;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/**
 * Finds out at start-up whether this jar links against the Spark that is running.
 *
 * <p>The JVM resolves a method at its first call, so on a vendor's build that lacks one a job would
 * die halfway. A list of what to look for would drift from the code; this reads the jar's own class
 * files instead, starting from the manager and following every reference.
 */
final class LinkageCheck {
    private static final String OWN_PACKAGE = "org.apache.spark.shuffle.faro.";
    private static final ClassLoader LOADER = LinkageCheck.class.getClassLoader();
    private static final String FIRST_MISMATCH = run();

    private LinkageCheck() {}

    /** What Spark lacks or demands in addition, or null if all is as expected. */
    static String firstMismatch() {
        return FIRST_MISMATCH;
    }

    private static String run() {
        Set<String> seen = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>();
        pending.add(FaroShuffleManager.class.getName());
        try {
            while (!pending.isEmpty()) {
                String name = pending.remove();
                if (name.startsWith(OWN_PACKAGE) && seen.add(name)) {
                    ClassFile file = new ClassFile(name);
                    checkOverrides(load(name));
                    for (ClassFile.Member member : file.members) {
                        checkMember(member);
                    }
                    pending.addAll(file.classes);
                }
            }
            Class.forName(SparkInternals.class.getName(), true, LOADER);
            return null;
        } catch (IOException | ReflectiveOperationException | TypeNotPresentException
                | LinkageError e) {
            return e.toString();
        }
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, LOADER);
    }

    private static void checkMember(ClassFile.Member member) throws ReflectiveOperationException {
        if (!member.owner.startsWith("java.") && !member.owner.startsWith("[")) {
            try {
                resolve(load(member.owner), member.name, member.descriptor);
            } catch (IllegalAccessException e) {
                // It exists, but is static, or is visible only to the class that uses it.
            }
        }
    }

    /** Finds one member, as the JVM will. Reflection would load the types of all the others. */
    private static void resolve(Class<?> owner, String name, String descriptor)
            throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        if (name.equals("<init>")) {
            lookup.findConstructor(owner, type(descriptor));
        } else if (descriptor.startsWith("(")) {
            lookup.findVirtual(owner, name, type(descriptor));
        } else {
            lookup.findGetter(owner, name, type("()" + descriptor).returnType());
        }
    }

    /**
     * In this package a public instance method is always an override. If its original has another
     * signature here, Spark would silently call its own; and a new abstract method would throw.
     */
    private static void checkOverrides(Class<?> own) throws NoSuchMethodException {
        if (Modifier.isAbstract(own.getModifiers())) {
            return;
        }
        for (Method method : own.getMethods()) {
            if (Modifier.isAbstract(method.getModifiers())) {
                throw new NoSuchMethodException("Faro does not implement " + method);
            }
            if (method.getDeclaringClass() == own && !Modifier.isStatic(method.getModifiers())
                    && !overrides(method)) {
                throw new NoSuchMethodException("Spark has nothing that matches " + method);
            }
        }
    }

    private static boolean overrides(Method method) {
        Class<?> own = method.getDeclaringClass();
        Deque<Class<?>> parents = new ArrayDeque<>(Arrays.asList(own.getInterfaces()));
        parents.add(own.getSuperclass());
        return parents.stream()
                .flatMap(parent -> Arrays.stream(parent.getMethods()))
                .anyMatch(original
                        -> original.getName().equals(method.getName())
                                && Arrays.equals(
                                        original.getParameterTypes(), method.getParameterTypes()));
    }

    private static MethodType type(String descriptor) {
        return MethodType.fromMethodDescriptorString(descriptor, LOADER);
    }
}
