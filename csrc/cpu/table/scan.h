// One-sided search of a packed table. Threads share out the queries or, when those are few, the table.
#pragma once

#include "cpu/cpu_backend.h"
#include "cpu/table/packed_table.h"

namespace xlfast::cpu {

// Fills the lists of `queries`, which have one length, exactly. `candidates` are the vectors that `table` was packed
// from. Any number of searches may share a table. Returns how many lists the screen left to brute force.
int64_t search_table(const PackedTable& table, const Side& queries, const Side& candidates, Screening screening,
                     Workers& workers);

}  // namespace xlfast::cpu
