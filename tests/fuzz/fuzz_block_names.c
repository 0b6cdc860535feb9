/* A name that parses prints back the same, and no name maps to a file outside its directory. */
#include "fuzz/harness.h"
#include "shuffle/tools/search.h"

#include <stdlib.h>

static void check_path(const char *name)
{
    static faro_disk *disk;
    const faro_disk_options options = {
        .mode = FARO_DISK_ATTACH, .roots = (const char *[]){"a", "b", "c"}, .root_count = 3};
    REQUIRE(disk || faro_disk_open(&disk, &options, nullptr) == FARO_OK);
    faro_path path;
    if (faro_disk_find(disk, name, &path, nullptr) == FARO_OK)
        REQUIRE(strrchr(path.text, '/') == path.text + 4 && strcmp(path.text + 5, name) == 0 &&
                strcmp(name, "..") != 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *name = strndup((const char *)data, size);
    REQUIRE(name);
    faro_block_id id;
    faro_error err;
    if (faro_block_id_parse(&id, name, &err) == FARO_OK) {
        faro_block_name printed;
        REQUIRE(faro_block_id_print(&printed, &id, &err) == FARO_OK);
        REQUIRE(strcmp(printed.text, name) == 0);
    }
    if (faro_is_uncommitted_name(name, &id))
        REQUIRE(faro_is_temp_name(name));
    check_path(name);
    free(name);
    return 0;
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    for (faro_block_kind kind = 0; kind < FARO_BLOCK_KIND_COUNT; kind++) {
        faro_block_id id = {kind, 1, 20, 3, 40, -5, 60, 7, "0f8fad5b-d9cb-469f-a165-70867728950e"};
        if (kind == FARO_BLOCK_SHUFFLE_CHECKSUM || kind == FARO_BLOCK_BROADCAST)
            strcpy(id.text, "CRC32");
        faro_block_name name;
        REQUIRE(faro_block_id_print(&name, &id, nullptr) == FARO_OK);
        add((faro_bytes){(const uint8_t *)name.text, strlen(name.text)});
    }
}
