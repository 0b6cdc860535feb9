/* One set of kernels. Define VECTOR_BYTES, KERNEL_TARGET and KERNEL_TABLE, then include this. */
#pragma once

#include "column/kernels/hash.h"
#include "column/kernels/numbers.h"
#include "column/kernels/packing.h"
#include "column/kernels/rows.h"
#include "column/kernels/text.h"

const faro_kernels KERNEL_TABLE = {
    .gather = gather,
    .scatter = scatter,
    .claim = claim,
    .add_lengths = add_lengths,
    .place = place,
    .any_bits = any_bits,
    .range = find_range,
    .pack = pack,
    .unpack = unpack,
    .mark = mark,
    .mark_clear_bits = mark_clear_bits,
    .count_marks = count_marks,
    .compress = compress,
    .expand = expand,
    .keep_longer = keep_longer,
    .find_few = find_few,
    .extract = extract,
    .join = join,
    .subtract = subtract,
    .differences = differences,
    .divide = divide,
    .multiply = multiply,
    .to_decimal = to_decimal,
    .from_decimal = from_decimal,
    .to_nibbles = to_nibbles,
    .from_nibbles = from_nibbles,
    .cut_tokens = cut_tokens,
    .hash_records = hash_records,
};
