package org.apache.spark.shuffle.faro;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** The classes and members that one of this jar's classes refers to (JVMS 4.4). */
final class ClassFile {
    /** A field, method or constructor, with its descriptor in the JVM's notation. */
    static final class Member {
        final String owner;
        final String name;
        final String descriptor;

        Member(String owner, String name, String descriptor) {
            this.owner = owner;
            this.name = name;
            this.descriptor = descriptor;
        }
    }

    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int STRING = 8;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int METHOD_HANDLE = 15;
    private static final int METHOD_TYPE = 16;

    final List<String> classes = new ArrayList<>();
    final List<Member> members = new ArrayList<>();

    ClassFile(String className) throws IOException {
        String resource = '/' + className.replace('.', '/') + ".class";
        try (InputStream in = ClassFile.class.getResourceAsStream(resource)) {
            if (in == null) {
                throw new FileNotFoundException(resource);
            }
            readConstantPool(new DataInputStream(new BufferedInputStream(in)));
        }
    }

    private void readConstantPool(DataInputStream in) throws IOException {
        in.readLong(); // The magic number and the version.
        int count = in.readUnsignedShort();
        int[] tags = new int[count];
        int[] first = new int[count];
        int[] second = new int[count];
        String[] text = new String[count];
        for (int i = 1; i < count; i++) {
            int tag = tags[i] = in.readUnsignedByte();
            if (tag == UTF8) {
                text[i] = in.readUTF();
            } else if (tag == LONG || tag == DOUBLE) {
                in.readLong();
                i++; // These take two entries.
            } else if (tag == CLASS || tag == STRING || tag == METHOD_TYPE) {
                first[i] = in.readUnsignedShort();
            } else {
                first[i] = tag == METHOD_HANDLE ? in.readUnsignedByte() : in.readUnsignedShort();
                second[i] = in.readUnsignedShort();
            }
        }
        for (int i = 1; i < count; i++) {
            if (tags[i] == CLASS) {
                classes.add(text[first[i]].replace('/', '.'));
            } else if (tags[i] == FIELD || tags[i] == METHOD || tags[i] == INTERFACE_METHOD) {
                String owner = text[first[first[i]]].replace('/', '.');
                members.add(new Member(owner, text[first[second[i]]], text[second[second[i]]]));
            }
        }
    }
}
