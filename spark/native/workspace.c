/* Workspaces, which Java keeps between one writer and the next. */
#include "glue.h"

#include <faro/workspace.h>
#include <stdlib.h>

static jlong workspace_open(JNIEnv *env, jclass native)
{
    faro_workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace) {
        faro_error err;
        faro_error_set(&err, FARO_ERR_NO_MEMORY, "out of memory for a workspace");
        glue_throw(env, native, &err);
    }
    return glue_handle(workspace);
}

static jlong workspace_bytes(JNIEnv *, jclass, jlong workspace)
{
    return (jlong)((faro_workspace *)glue_pointer(workspace))->kept_bytes;
}

static void workspace_close(JNIEnv *, jclass, jlong workspace)
{
    faro_workspace_free(glue_pointer(workspace));
    free(glue_pointer(workspace));
}

bool glue_register_workspace(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {
        GLUE_METHOD("workspaceOpen", "()J", workspace_open),
        GLUE_METHOD("workspaceBytes", "(J)J", workspace_bytes),
        GLUE_METHOD("workspaceClose", "(J)V", workspace_close),
    };
    return (*env)->RegisterNatives(env, native, methods, GLUE_COUNT(methods)) == JNI_OK;
}
