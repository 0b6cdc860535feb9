/* Loading, and the way from a faro_error to a Java exception.
 *
 * Functions are registered by table, not found by name. A signature that differs from the Java side
 * then fails the load, not a task, and the library exports one symbol. */
#include "glue.h"

#include <faro/format.h>
#include <string.h>

static jmethodID fail_method;

jbyteArray glue_new_bytes(JNIEnv *env, const void *data, size_t size)
{
    jbyteArray array = (*env)->NewByteArray(env, (jsize)size);
    if (array)
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)size, data);
    return array;
}

void glue_throw(JNIEnv *env, jclass native, const faro_error *err)
{
    if ((*env)->ExceptionCheck(env))
        return;
    jbyteArray message = glue_new_bytes(env, err->message, strlen(err->message));
    if (message)
        (*env)->CallStaticVoidMethod(env, native, fail_method, message,
                                     (jboolean)(err->status == FARO_ERR_NO_MEMORY));
}

bool glue_constant_is(JNIEnv *env, const char *class_name, const char *field, jint expected)
{
    jclass owner = (*env)->FindClass(env, class_name);
    jfieldID id = owner ? (*env)->GetStaticFieldID(env, owner, field, "I") : nullptr;
    if (!id)
        return false;
    if ((*env)->GetStaticIntField(env, owner, id) == expected)
        return true;
    jclass error = (*env)->FindClass(env, "java/lang/LinkageError");
    if (error)
        (*env)->ThrowNew(env, error, "Faro's classes and native library are of different builds");
    return false;
}

static jstring version(JNIEnv *env, jclass)
{
    return (*env)->NewStringUTF(env, faro_version());
}

static jstring kernels(JNIEnv *env, jclass)
{
    return (*env)->NewStringUTF(env, faro_kernels_name());
}

static bool register_core(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {
        GLUE_METHOD("version", "()Ljava/lang/String;", version),
        GLUE_METHOD("kernels", "()Ljava/lang/String;", kernels),
    };
    fail_method = (*env)->GetStaticMethodID(env, native, "fail", "([BZ)V");
    return fail_method &&
           glue_constant_is(env, GLUE_PACKAGE "Native", "FRAMES_VERSION", FARO_FRAMES_VERSION) &&
           (*env)->RegisterNatives(env, native, methods, GLUE_COUNT(methods)) == JNI_OK;
}

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *)
{
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK)
        return JNI_ERR;
    jclass native = (*env)->FindClass(env, GLUE_PACKAGE "Native");
    bool ok = native && register_core(env, native) && glue_register_log(env, native) &&
              glue_register_disk(env, native) && glue_register_workspace(env, native) &&
              glue_register_writer(env, native) && glue_register_decoder(env, native);
    return ok ? JNI_VERSION_1_8 : JNI_ERR;
}
