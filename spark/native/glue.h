/* What the parts of the JNI glue share. Each registers its functions of the Java class Native. */
#ifndef FARO_SPARK_GLUE_H
#define FARO_SPARK_GLUE_H

#include <faro/core.h>
#include <jni.h>

#define GLUE_PACKAGE "org/apache/spark/shuffle/faro/"

#define GLUE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* JNINativeMethod predates const, and holds its function as a data pointer. */
#define GLUE_METHOD(name, signature, function)                                                     \
    {(char *)(name), (char *)(signature), (void *)(function)}

/* These return false with a Java exception pending. */
bool glue_register_log(JNIEnv *env, jclass native);
bool glue_register_disk(JNIEnv *env, jclass native);
bool glue_register_workspace(JNIEnv *env, jclass native);
bool glue_register_writer(JNIEnv *env, jclass native);
bool glue_register_decoder(JNIEnv *env, jclass native);

/* Leaves `err` pending as an exception, unless one is pending already. */
void glue_throw(JNIEnv *env, jclass native, const faro_error *err);

/* A new Java array with a copy of the bytes, or NULL with an exception pending. */
jbyteArray glue_new_bytes(JNIEnv *env, const void *data, size_t size);

/* Whether the Java class's constant is `expected`. If not, an exception is pending. */
bool glue_constant_is(JNIEnv *env, const char *class_name, const char *field, jint expected);

static inline jlong glue_handle(const void *pointer)
{
    return (jlong)(intptr_t)pointer;
}

static inline void *glue_pointer(jlong handle)
{
    return (void *)(intptr_t)handle; // NOLINT(performance-no-int-to-ptr): Java holds it as a long.
}

#endif
