// The kernels that the host launches: compositions of rng, spmm, axpy and accumulate.
//
// Each starts with the same two arguments. Run r is the rows from runs[r] up to runs[r + 1];
// work-items past the last run, which only fill a work-group, do nothing.

#define RUNS int num_runs, __global const int *runs
#define EACH_ROW(row) \
  if (own_run() < num_runs) \
    for (int row = runs[own_run()], stop = runs[own_run() + 1]; row < stop; row++)
#define ZERO_STRIP(name) \
  vector name[VECTORS]; \
  EACH_VECTOR(v) name[v] = 0

// Pack the probes of `count` columns from `first`. With colours, a row is 0 but in its colour.
__kernel void draw(RUNS, ulong key, __global const uint *nodes, __global const int *colours,
                   int first, int count, __global uint *probes) {
  EACH_ROW(row) {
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

// A matrix is CSR, or dense if `columns` is null. `partial` holds the sums that were formed ahead
// of the step: one for each segment of a hub, or one for each row of a dense matrix.
#define MATRIX \
  __global const int *starts, __global const int *columns, __global const real *values, \
  __global const short *similarity, __global const int *first_segment, __global vector *partial
#define THE_MATRIX starts, columns, values, similarity, first_segment, partial
#define TERM \
  __global const vector *restrict x, __global vector *restrict y, real a, real b, real c

// sum = (a·A·x + b·x + c·y)[row]
INLINE void recur(vector sum[VECTORS], MATRIX, TERM, int row, int stop) {
  prefetch_strip(y, min(row + PREFETCH / 4, stop - 1));
  EACH_VECTOR(v) sum[v] = 0;
  if (a != 0) {
    if (!columns)
      axpy(sum, 1, dense(partial), row);
    else if (SEGMENT && starts[row + 1] - starts[row] > SEGMENT)
      spmm(sum, (Matrix){0, 0, 0}, row, first_segment[row], first_segment[row + 1], partial);
    else
      spmm(sum, (Matrix){columns, values, similarity}, row, starts[row], starts[row + 1], x);
    EACH_VECTOR(v) sum[v] *= a;
  }
  axpy(sum, b, dense(x), row);
  axpy(sum, c, dense(y), row);
}

// The source z is `probes` or else `z`. It has the row exponents `z_scale`; x and y have `scale`.
#define SOURCE \
  __global const uint *probes, __global const vector *z, __global const short *z_scale, \
  __global const short *scale
#define THE_SOURCE probes, z, z_scale, scale

// y ← a·A·x + b·x + c·y + d·z, in one pass over the rows from `first` to `stop`.
INLINE void step_rows(MATRIX, TERM, real d, SOURCE, int first, int stop) {
  for (int row = first; row < stop; row++) {
    vector sum[VECTORS];
    recur(sum, THE_MATRIX, x, y, a, b, c, row, stop);
    real rescale = power_of_two(exponent_of(z_scale, row) - exponent_of(scale, row));
    axpy(sum, d * rescale, (Source){probes, z}, row);
    store(y, row, sum);
  }
}

// One term of a three-term recurrence.
__kernel void chebyshev_step(RUNS, MATRIX, TERM, real d, SOURCE) {
  if (own_run() < num_runs)
    step_rows(THE_MATRIX, x, y, a, b, c, d, THE_SOURCE, runs[own_run()], runs[own_run() + 1]);
}

// Several terms for one trip through memory, if no entry lies more than `band` from the diagonal.
// Each term follows one band behind the last, while those rows are still in the cache. It must
// also keep one band further from the ends of the run, so a second launch fills the seams.
__kernel void chebyshev_sweep(RUNS, MATRIX, __global vector *x, __global vector *y, SOURCE,
                              __global const real *terms, int num_terms, int band, int seams) {
  if (own_run() >= num_runs + seams) return;
  int low = runs[own_run()], high = seams ? low : runs[own_run() + 1], size = runs[num_runs];
  int inset = seams ? -band : band, stride = max(band / 4, 64);
  for (int front = low; front < high + 2 * num_terms * band; front += stride) {
    for (int k = 0; k < num_terms; k++) {
      int first = max(max(front - k * band, low + k * inset), 0);
      int stop = min(min(front - k * band + stride, high - k * inset), size);
      __global const real *term = terms + 4 * k;
      step_rows(THE_MATRIX, k % 2 ? y : x, k % 2 ? x : y, term[0], term[1], term[2], term[3],
                THE_SOURCE, first, stop);
    }
  }
}

// The same term without a source. Each run also writes x·y and y·y for each column, as two rows
// of `dots`, which holds the runs of one term after another.
__kernel void chebyshev_moments(RUNS, MATRIX, TERM, __global vector *dots, int term) {
  ZERO_STRIP(mixed);
  ZERO_STRIP(squares);
  EACH_ROW(row) {
    vector sum[VECTORS];
    recur(sum, THE_MATRIX, x, y, a, b, c, row, stop);
    store(y, row, sum);
    accumulate(mixed, sum, dense(x), row);
    accumulate_squares(squares, sum);
  }
  if (own_run() < num_runs) {
    size_t place = 2 * ((size_t)term * num_runs + own_run());
    store(dots, place, mixed);
    store(dots, place + 1, squares);
  }
}

#if SEGMENT
// Ahead of a step, sum the hub rows in segments, so that no work-item walks a long row alone.
// Here a run counts segments, and hubs[s] is the row of segment s.
__kernel void sum_segments(RUNS, MATRIX, __global const vector *x, __global const int *hubs) {
  EACH_ROW(segment) {
    int row = hubs[segment], begin = starts[row] + (segment - first_segment[row]) * SEGMENT;
    ZERO_STRIP(sum);
    spmm(sum, (Matrix){columns, values, similarity}, row, begin,
         begin + min(starts[row + 1] - begin, SEGMENT), x);
    store(partial, segment, sum);
  }
}
#endif

// Ahead of a step, multiply by a dense matrix.
__kernel void multiply_dense(RUNS, MATRIX, __global const vector *x) {
  if (own_run() < num_runs)
    gemm(partial, values, similarity, runs[num_runs], runs[own_run()], runs[own_run() + 1], x);
}

// Add to `totals`, for each strip of each row, the dot product of y − left·right with
// `probes` or `other`, or else with itself. `left` has `rank` columns and rows of `pitch`.
__kernel void accumulate_rows(RUNS, __global const vector *y, __global const uint *probes,
                              __global const vector *other, __global const real *left, int pitch, int rank,
                              __global const vector *right, __global real *totals) {
  EACH_ROW(row) {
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
__kernel void accumulate_columns(RUNS, __global const vector *y, __global vector *totals) {
  ZERO_STRIP(squares);
  EACH_ROW(row) {
    ZERO_STRIP(strip);
    axpy(strip, 1, dense(y), row);
    accumulate_squares(squares, strip);
  }
  if (own_run() < num_runs) store(totals, own_run(), squares);
}
