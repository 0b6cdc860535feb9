/* Tells the files that `faro partition` writes from any others, and replaces only those. Faro's are
 * regular files named like part-00000.csv, at the top or under directories named like col=value.
 * No symbolic link is followed. */
#pragma once

#include "job/input.h"

/* What a directory holds. Start zeroed. */
typedef struct output_tree {
    bool has_own;
    bool has_foreign;
    bool has_scratch;   /* Some run is staging its output here. */
    bool has_input;     /* One of Faro's files may be an input. */
    char obstacle[256]; /* Something foreign whose name Faro may need. */
} output_tree;

/* Each of these gives 0 or an errno. */

int output_tree_survey(output_tree *out, int directory, const input *in);

/* Removes Faro's files, and those of its directories that this leaves empty. */
int output_tree_clear(int directory);

/* Moves all of one directory into another, replacing nothing. */
int output_tree_move(int from, int to);
