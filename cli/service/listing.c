#include "service/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "frame/buffer.h"
#include "frame/message.h"

typedef struct copy {
    char *name;
    faro_block_info info;
} copy;

static faro_status add_copy(void *copies, const char *name, const faro_block_info *info,
                            faro_error *err)
{
    copy added = {strdup(name), *info};
    faro_status rc =
        added.name ? cli_buffer_append(copies, &added, sizeof added, err) : cli_no_memory(err);
    if (rc != FARO_OK)
        free(added.name);
    return rc;
}

static int compare_blocks(const copy *a, const copy *b)
{
    int order = strverscmp(a->name, b->name);
    return order ? order
                 : memcmp(a->info.content.digest, b->info.content.digest,
                          sizeof a->info.content.digest);
}

/* Replicas are stored with one copy in their level, so the copy that asked for most comes first. */
static int compare_copies(const void *left, const void *right)
{
    const copy *a = left, *b = right;
    int order = compare_blocks(a, b);
    return order ? order : b->info.level.copies - a->info.level.copies;
}

static void print_blocks(const copy *copies, size_t count)
{
    printf("%-22s %6s %14s  %s\n", "Level", "Copies", "Bytes", "Name");
    for (size_t first = 0, end = 0; first < count; first = end) {
        const copy *c = &copies[first];
        while (end < count && compare_blocks(c, &copies[end]) == 0)
            end++;
        printf("%-22s %6zu %14" PRIu64 "  ",
               c->info.unidentified ? "(damaged)" : faro_level_print(c->info.level).text,
               end - first, c->info.content.size_bytes);
        cli_put_text(stdout, c->name, strlen(c->name));
        putchar('\n');
    }
}

faro_status cli_list_blocks(faro_client *client, faro_error *err)
{
    cli_buffer found = {};
    faro_status rc = faro_client_list(client, add_copy, &found, err);
    copy *copies = (copy *)found.data;
    size_t count = found.size / sizeof *copies;
    if (count > 0) {
        qsort(copies, count, sizeof *copies, compare_copies);
        print_blocks(copies, count);
    }
    for (size_t i = 0; i < count; i++)
        free(copies[i].name);
    cli_buffer_free(&found);
    return rc;
}
