/* The decoder, working between two pinned Java arrays. Java has checked the bounds. */
#include "glue.h"

#include <faro/decoder.h>

static jlong decoder_open(JNIEnv *env, jclass native)
{
    faro_decoder *decoder = nullptr;
    faro_error err;
    if (faro_decoder_open(&decoder, &err) != FARO_OK)
        glue_throw(env, native, &err);
    return glue_handle(decoder);
}

static void decoder_begin(JNIEnv *, jclass, jlong decoder, jint shuffle_id, jlong map_id,
                          jint first_partition, jint end_partition)
{
    faro_block_range range = {
        .shuffle_id = shuffle_id,
        .map_id = map_id,
        .first_partition = (uint32_t)first_partition,
        .end_partition = (uint32_t)end_partition,
    };
    faro_decoder_begin(glue_pointer(decoder), &range);
}

static jint decoder_run(JNIEnv *env, jclass native, jlong decoder, jbyteArray input,
                        jint input_start, jint input_end, jbyteArray output, jint output_start,
                        jint output_end, jintArray progress)
{
    faro_error err;
    faro_status rc;
    faro_decode_io io = {};
    uint8_t *in = (*env)->GetPrimitiveArrayCritical(env, input, nullptr);
    uint8_t *out = in ? (*env)->GetPrimitiveArrayCritical(env, output, nullptr) : nullptr;
    if (out) {
        io.input = (faro_bytes){in + input_start, (size_t)(input_end - input_start)};
        io.output = out + output_start;
        io.output_bytes = (size_t)(output_end - output_start);
        rc = faro_decoder_run(glue_pointer(decoder), &io, &err);
        (*env)->ReleasePrimitiveArrayCritical(env, output, out, 0);
    } else {
        rc = faro_error_set(&err, FARO_ERR_NO_MEMORY, "the JVM could not pin a buffer");
    }
    if (in)
        (*env)->ReleasePrimitiveArrayCritical(env, input, in, JNI_ABORT);
    if (rc != FARO_OK) {
        glue_throw(env, native, &err);
        return 0;
    }
    jint report[] = {input_end - (jint)io.input.size, (jint)io.input_needed_bytes,
                     (jint)io.output_needed_bytes};
    (*env)->SetIntArrayRegion(env, progress, 0, GLUE_COUNT(report), report);
    return output_end - output_start - (jint)io.output_bytes;
}

static void decoder_finish(JNIEnv *env, jclass native, jlong decoder, jint leftover_bytes)
{
    faro_error err;
    if (faro_decoder_finish(glue_pointer(decoder), (size_t)leftover_bytes, &err) != FARO_OK)
        glue_throw(env, native, &err);
}

static void decoder_close(JNIEnv *, jclass, jlong decoder)
{
    faro_decoder_close(glue_pointer(decoder));
}

bool glue_register_decoder(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {
        GLUE_METHOD("decoderOpen", "()J", decoder_open),
        GLUE_METHOD("decoderBegin", "(JIJII)V", decoder_begin),
        GLUE_METHOD("decoderRun", "(J[BII[BII[I)I", decoder_run),
        GLUE_METHOD("decoderFinish", "(JI)V", decoder_finish),
        GLUE_METHOD("decoderClose", "(J)V", decoder_close),
    };
    return (*env)->RegisterNatives(env, native, methods, GLUE_COUNT(methods)) == JNI_OK;
}
