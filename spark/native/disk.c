/* The disk block manager, attached to an executor's directories. */
#include "glue.h"

#include <faro/disk.h>
#include <stdlib.h>
#include <string.h>

/* `paths` holds the roots end to end, each with its terminator. */
static faro_status attach(faro_disk **out, faro_disk_options options, const char *paths,
                          faro_error *err)
{
    const char **roots = calloc(options.root_count, sizeof *roots);
    if (!roots)
        return faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory for the local directories");
    for (size_t i = 0; i < options.root_count; i++, paths += strlen(paths) + 1)
        roots[i] = paths;
    options.roots = roots;
    faro_status rc = faro_disk_open(out, &options, err);
    free((void *)roots);
    return rc;
}

static jlong disk_open(JNIEnv *env, jclass native, jbyteArray roots, jint root_count,
                       jint subdirectories, jlong limit_bytes)
{
    jbyte *paths = (*env)->GetByteArrayElements(env, roots, nullptr);
    if (!paths)
        return 0;
    faro_disk_options options = {
        .mode = FARO_DISK_ATTACH,
        .root_count = (size_t)root_count,
        .subdirectories = (uint32_t)subdirectories,
        .limit_bytes = (uint64_t)limit_bytes,
    };
    faro_disk *disk = nullptr;
    faro_error err;
    faro_status rc = attach(&disk, options, (const char *)paths, &err);
    (*env)->ReleaseByteArrayElements(env, roots, paths, JNI_ABORT);
    if (rc != FARO_OK)
        glue_throw(env, native, &err);
    return glue_handle(disk);
}

static void disk_release(JNIEnv *, jclass, jlong disk, jlong bytes)
{
    faro_disk_release(glue_pointer(disk), (uint64_t)bytes);
}

static void disk_close(JNIEnv *, jclass, jlong disk)
{
    faro_disk_close(glue_pointer(disk));
}

bool glue_register_disk(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {
        GLUE_METHOD("diskOpen", "([BIIJ)J", disk_open),
        GLUE_METHOD("diskRelease", "(JJ)V", disk_release),
        GLUE_METHOD("diskClose", "(J)V", disk_close),
    };
    return (*env)->RegisterNatives(env, native, methods, GLUE_COUNT(methods)) == JNI_OK;
}
