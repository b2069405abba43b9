// The kernels that begin and end a series, on every device: draw the probes, and reduce a block.

// Pack the probes of `count` columns from `first`. With colours, a row is 0 but in its colour.
KERNEL draw(RUNS, ulong key, __global const uint *restrict nodes,
            __global const int *restrict colours, int first, int count,
            __global uint *restrict probes) {
  EACH_RUN(run) EACH_ROW(row, run) {
    for (int word = own_strip(); word < PACKED_WORDS; word += STRIPS) {
      int start = first + word * PACKED_ENTRIES;
      uint present = (1u << clamp(first + count - start, 0, PACKED_ENTRIES)) - 1;
      if (colours) {
        uint place = colours[row] - start;
        present &= place < PACKED_ENTRIES ? 1u << place : 0;
      }
      probes[(size_t)row * PACKED_WORDS + word] = rademacher(key, nodes[row], start, present);
    }
  }
}

// Add to `totals`, for each strip of each row, the dot product of y − left·right with `probes` or
// `other`, or else with itself. `left` has `rank` columns and rows of `pitch`.
KERNEL accumulate_rows(RUNS, __global const vector *y, __global const uint *probes,
                       __global const vector *other, __global const real *left, int pitch,
                       int rank, __global const vector *right, __global real *restrict totals) {
  EACH_RUN(run) EACH_ROW(row, run) {
    ZERO_STRIP(strip);
    axpy(strip, 1, dense(y), row);
    for (int k = 0; k < rank; k++) axpy(strip, -left[(size_t)row * pitch + k], dense(right), k);
    ZERO_STRIP(products);
    if (probes || other)
      accumulate(products, strip, (Source){probes, other}, row);
    else
      accumulate_squares(products, strip);
    totals[(size_t)row * STRIPS + own_strip()] += total_of(products);
  }
}

// Row r of `totals` becomes the sum of the squares of y over run r, column by column.
KERNEL accumulate_columns(RUNS, __global const vector *y, __global vector *restrict totals) {
  EACH_RUN(run) {
    ZERO_STRIP(squares);
    EACH_ROW(row, run) {
      ZERO_STRIP(strip);
      axpy(strip, 1, dense(y), row);
      accumulate_squares(squares, strip);
    }
    store(totals, run, squares);
  }
}
