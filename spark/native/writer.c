/* The writer, with the area in which Java stages records for it. */
#include "glue.h"

#include <faro/writer.h>
#include <stdlib.h>
#include <string.h>

constexpr jint STAGE_RECORDS = 1024;
constexpr jint STAGE_BYTES = 1 << 20;

/* Filled by the Java class Stage. */
typedef struct stage {
    uint32_t partitions[STAGE_RECORDS];
    uint32_t sizes[STAGE_RECORDS];
    uint8_t data[STAGE_BYTES];
} stage;

typedef struct staged_writer {
    faro_writer *writer;
    faro_batch pending; /* What the writer has yet to take of the stage. */
    faro_bytes values[STAGE_RECORDS];
    alignas(16) stage stage;
} staged_writer;

static faro_writer *writer_of(jlong handle)
{
    return ((staged_writer *)glue_pointer(handle))->writer;
}

/* Whether the step is done: false if it wants another call, or has failed and thrown. */
static jboolean step_result(JNIEnv *env, jclass native, faro_status rc, const faro_error *err)
{
    if (rc != FARO_OK && rc != FARO_NEED_MEMORY && rc != FARO_AGAIN)
        glue_throw(env, native, err);
    return rc == FARO_OK;
}

/* The fields of WriterOptions and WriterMetrics, found once at load. */
static struct {
    jfieldID shuffle_id, map_id, partitions, row_fields, row_checksum, checksum, estimate_sizes_as,
        memory_bytes, spill_records, transfer_to;
} option;
static struct {
    jfieldID record_bytes, stored_bytes, write_time_ns, spills, spilled_memory_bytes,
        spilled_disk_bytes, peak_memory_bytes;
} metric;

typedef struct field {
    jfieldID *id;
    const char *name, *type;
} field;

static const field option_fields[] = {
    {&option.shuffle_id, "shuffleId", "I"},
    {&option.map_id, "mapId", "J"},
    {&option.partitions, "partitions", "I"},
    {&option.row_fields, "rowFields", "I"},
    {&option.row_checksum, "rowChecksum", "Z"},
    {&option.checksum, "checksum", "Ljava/lang/String;"},
    {&option.estimate_sizes_as, "estimateSizesAs", "Ljava/lang/String;"},
    {&option.memory_bytes, "memoryBytes", "J"},
    {&option.spill_records, "spillRecords", "J"},
    {&option.transfer_to, "transferTo", "Z"},
};

static const field metric_fields[] = {
    {&metric.record_bytes, "recordBytes", "J"},
    {&metric.stored_bytes, "storedBytes", "J"},
    {&metric.write_time_ns, "writeTimeNs", "J"},
    {&metric.spills, "spills", "J"},
    {&metric.spilled_memory_bytes, "spilledMemoryBytes", "J"},
    {&metric.spilled_disk_bytes, "spilledDiskBytes", "J"},
    {&metric.peak_memory_bytes, "peakMemoryBytes", "J"},
};

static bool find_fields(JNIEnv *env, const char *class_name, const field *fields, size_t count)
{
    jclass owner = (*env)->FindClass(env, class_name);
    for (size_t i = 0; owner && i < count; i++) {
        *fields[i].id = (*env)->GetFieldID(env, owner, fields[i].name, fields[i].type);
        if (!*fields[i].id)
            return false;
    }
    return owner;
}

typedef struct short_name {
    char text[64];
} short_name;

/* The start of a String field, or "" if it is null. */
static short_name name_field(JNIEnv *env, jobject object, jfieldID id)
{
    short_name name = {};
    jstring string = (*env)->GetObjectField(env, object, id);
    if (string) {
        constexpr jsize most = (sizeof name.text - 1) / 3; /* A char takes up to 3 bytes. */
        jsize length = (*env)->GetStringLength(env, string);
        (*env)->GetStringUTFRegion(env, string, 0, length < most ? length : most, name.text);
    }
    return name;
}

static faro_status read_options(JNIEnv *env, jobject from, faro_writer_options *to, faro_error *err)
{
    to->shuffle_id = (*env)->GetIntField(env, from, option.shuffle_id);
    to->map_id = (*env)->GetLongField(env, from, option.map_id);
    to->partitions = (uint32_t)(*env)->GetIntField(env, from, option.partitions);
    to->row_checksum = (*env)->GetBooleanField(env, from, option.row_checksum);
    to->memory_bytes = (size_t)(*env)->GetLongField(env, from, option.memory_bytes);
    to->host_grants_memory = true;
    to->bypass_threshold = faro_bypass_threshold_for(to->memory_bytes);
    to->spill_records = (uint64_t)(*env)->GetLongField(env, from, option.spill_records);
    to->transfer_to = (*env)->GetBooleanField(env, from, option.transfer_to);

    jint row_fields = (*env)->GetIntField(env, from, option.row_fields);
    if (row_fields >= 0) {
        to->record_kind = FARO_RECORDS_ROWS;
        to->row_fields = (uint32_t)row_fields;
    } else {
        to->bare_records = true;
    }

    short_name checksum = name_field(env, from, option.checksum);
    to->checksum = FARO_CHECKSUM_NONE;
    if (checksum.text[0] && !faro_checksum_parse(&to->checksum, checksum.text))
        return faro_error_set(err, FARO_ERR_INVALID, "unknown checksum %s", checksum.text);
    short_name format = name_field(env, from, option.estimate_sizes_as);
    if (!faro_format_parse(&to->estimate_sizes_as, format.text))
        return faro_error_set(err, FARO_ERR_INVALID, "unknown format %s", format.text);
    return FARO_OK;
}

static faro_status open_staged(staged_writer **out, faro_disk *disk,
                               const faro_writer_options *options, faro_error *err)
{
    staged_writer *w = malloc(sizeof *w); /* Not calloc: most of the stage is never touched. */
    if (!w)
        return faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory for a writer");
    w->pending = (faro_batch){};
    faro_status rc = faro_writer_open(&w->writer, disk, options, err);
    if (rc == FARO_OK)
        *out = w;
    else
        free(w);
    return rc;
}

static jlong writer_open(JNIEnv *env, jclass native, jlong disk, jlong workspace,
                         jobject java_options)
{
    faro_error err;
    faro_writer_options options = faro_writer_defaults();
    options.workspace = glue_pointer(workspace);
    staged_writer *w = nullptr;
    if (read_options(env, java_options, &options, &err) != FARO_OK ||
        open_staged(&w, glue_pointer(disk), &options, &err) != FARO_OK)
        glue_throw(env, native, &err);
    return glue_handle(w);
}

static jlong writer_stage(JNIEnv *, jclass, jlong handle)
{
    return glue_handle(&((staged_writer *)glue_pointer(handle))->stage);
}

static jboolean writer_add_staged(JNIEnv *env, jclass native, jlong handle, jint count)
{
    staged_writer *w = glue_pointer(handle);
    if (count > 0) {
        const uint8_t *data = w->stage.data;
        for (jint i = 0; i < count; data += w->stage.sizes[i++])
            w->values[i] = (faro_bytes){data, w->stage.sizes[i]};
        w->pending = (faro_batch){
            .count = (size_t)count, .partitions = w->stage.partitions, .values = w->values};
    }
    faro_error err;
    return step_result(env, native, faro_writer_add(w->writer, &w->pending, &err), &err);
}

static jboolean writer_add_one(JNIEnv *env, jclass native, jlong handle, jint partition,
                               jobject array, jlong offset, jint size)
{
    faro_error err;
    uint8_t *pinned = array ? (*env)->GetPrimitiveArrayCritical(env, array, nullptr) : nullptr;
    if (array && !pinned) {
        faro_status rc = faro_error_set(&err, FARO_ERR_NO_MEMORY, "the JVM could not pin a row");
        return step_result(env, native, rc, &err);
    }
    faro_batch batch = {
        .count = 1,
        .partitions = &(uint32_t){(uint32_t)partition},
        .values = &(faro_bytes){pinned ? pinned + offset : glue_pointer(offset), (size_t)size},
    };
    faro_status rc = faro_writer_add(writer_of(handle), &batch, &err);
    if (pinned)
        (*env)->ReleasePrimitiveArrayCritical(env, array, pinned, JNI_ABORT);
    return step_result(env, native, rc, &err);
}

static void writer_grant(JNIEnv *, jclass, jlong handle, jlong bytes)
{
    faro_writer_grant(writer_of(handle), (size_t)bytes);
}

static void writer_spill(JNIEnv *env, jclass native, jlong handle)
{
    faro_error err;
    if (faro_writer_spill(writer_of(handle), &err) != FARO_OK)
        glue_throw(env, native, &err);
}

static jboolean writer_export(JNIEnv *env, jclass native, jlong handle, jbyteArray java_path)
{
    jbyte *path = (*env)->GetByteArrayElements(env, java_path, nullptr);
    if (!path)
        return false;
    faro_error err;
    faro_status rc = faro_writer_export(writer_of(handle), (const char *)path, &err);
    (*env)->ReleaseByteArrayElements(env, java_path, path, JNI_ABORT);
    return step_result(env, native, rc, &err);
}

/* Fills `to`, which is empty if checksums are off. */
static void widen_checksums(JNIEnv *env, jlongArray to, const uint32_t *checksums)
{
    jlong chunk[256];
    jsize count = (*env)->GetArrayLength(env, to);
    for (jsize done = 0; done < count;) {
        jsize n = 0;
        for (; n < (jsize)GLUE_COUNT(chunk) && done + n < count; n++)
            chunk[n] = checksums[done + n];
        (*env)->SetLongArrayRegion(env, to, done, n, chunk);
        done += n;
    }
}

static jlong writer_finish(JNIEnv *env, jclass, jlong handle, jlongArray sizes,
                           jlongArray estimates, jlongArray checksums)
{
    const faro_map_status *status = faro_writer_stop(writer_of(handle), true);
    jsize count = (jsize)status->partitions;
    (*env)->SetLongArrayRegion(env, sizes, 0, count, (const jlong *)status->sizes_bytes);
    (*env)->SetLongArrayRegion(env, estimates, 0, count,
                               (const jlong *)status->estimated_sizes_bytes);
    widen_checksums(env, checksums, status->checksums);
    return (jlong)status->row_checksum;
}

static void writer_metrics(JNIEnv *env, jclass, jlong handle, jobject to)
{
    faro_writer_metrics m = faro_writer_get_metrics(writer_of(handle));
    (*env)->SetLongField(env, to, metric.record_bytes, (jlong)m.record_bytes);
    (*env)->SetLongField(env, to, metric.stored_bytes, (jlong)m.stored_bytes);
    (*env)->SetLongField(env, to, metric.write_time_ns, (jlong)m.write_time_ns);
    (*env)->SetLongField(env, to, metric.spills, (jlong)m.memory.spills);
    (*env)->SetLongField(env, to, metric.spilled_memory_bytes,
                         (jlong)m.memory.spilled_memory_bytes);
    (*env)->SetLongField(env, to, metric.spilled_disk_bytes, (jlong)m.memory.spilled_disk_bytes);
    (*env)->SetLongField(env, to, metric.peak_memory_bytes, (jlong)m.memory.peak_memory_bytes);
}

static void writer_close(JNIEnv *, jclass, jlong handle)
{
    faro_writer_close(writer_of(handle));
    free(glue_pointer(handle));
}

bool glue_register_writer(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {
        GLUE_METHOD("writerOpen", "(JJL" GLUE_PACKAGE "WriterOptions;)J", writer_open),
        GLUE_METHOD("writerStage", "(J)J", writer_stage),
        GLUE_METHOD("writerAddStaged", "(JI)Z", writer_add_staged),
        GLUE_METHOD("writerAddOne", "(JILjava/lang/Object;JI)Z", writer_add_one),
        GLUE_METHOD("writerGrant", "(JJ)V", writer_grant),
        GLUE_METHOD("writerSpill", "(J)V", writer_spill),
        GLUE_METHOD("writerExport", "(J[B)Z", writer_export),
        GLUE_METHOD("writerFinish", "(J[J[J[J)J", writer_finish),
        GLUE_METHOD("writerMetrics", "(JL" GLUE_PACKAGE "WriterMetrics;)V", writer_metrics),
        GLUE_METHOD("writerClose", "(J)V", writer_close),
    };
    return glue_constant_is(env, GLUE_PACKAGE "Policy", "MAX_PARTITIONS", FARO_MAX_PARTITIONS) &&
           glue_constant_is(env, GLUE_PACKAGE "Stage", "RECORDS", STAGE_RECORDS) &&
           glue_constant_is(env, GLUE_PACKAGE "Stage", "BYTES", STAGE_BYTES) &&
           find_fields(env, GLUE_PACKAGE "WriterOptions", option_fields,
                       GLUE_COUNT(option_fields)) &&
           find_fields(env, GLUE_PACKAGE "WriterMetrics", metric_fields,
                       GLUE_COUNT(metric_fields)) &&
           (*env)->RegisterNatives(env, native, methods, GLUE_COUNT(methods)) == JNI_OK;
}
