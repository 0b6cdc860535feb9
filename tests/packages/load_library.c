/* Loads a JNI library with every symbol bound, and prints the version of glibc that did it. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library || !dlsym(library, "JNI_OnLoad")) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: load_library FILE");
        return 1;
    }
    puts(gnu_get_libc_version());
    return dlclose(library);
}
