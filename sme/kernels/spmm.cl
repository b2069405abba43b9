// One strip of one row of the product of a CSR matrix and a block.

// Long rows are summed in batches of this many entries. A plain float32 sum of the 2,000 equal
// terms in a row of a clique is off by 1e-5, and a long series multiplies that.
#define BATCH 64

typedef struct {
  __global const int *columns;  // null: entry e is in column e
  __global const real *values;  // null: every entry is 1
  __global const short *scale;  // the product is taken with 2^-scale · A · 2^scale
  int num_entries;
} Matrix;

// The entry of 2^-scale · A · 2^scale.
INLINE real similar(real entry, __global const short *scale, int row, int column) {
  return scale ? entry * power_of_two(scale[column] - scale[row]) : entry;
}

typedef struct {
  int column;
  real weight;
} Entry;

INLINE Entry entry_at(Matrix matrix, int row, long place) {
  int column = matrix.columns ? matrix.columns[place] : place;
  real value = matrix.values ? matrix.values[place] : 1;
  return (Entry){column, similar(value, matrix.scale, row, column)};
}

// sum += Σ A[row, j] · x[j], over the matrix's entries from `begin` to `end`.
INLINE void add_entries(vector sum[VECTORS], Matrix matrix, int row, int begin, int end,
                        __global const stored *restrict x) {
  int ahead = end < matrix.num_entries - PREFETCH ? PREFETCH : 0;
  for (long place = begin; place < end; place++) {
    if (PREFETCH) prefetch_strip(x, matrix.columns[place + ahead]);
    Entry entry = entry_at(matrix, row, place);
    EACH_VECTOR(v) sum[v] += entry.weight * fetch(x, entry.column, v);
  }
}

// The same in batches, for a sum that is zero.
INLINE void spmm(vector sum[VECTORS], Matrix matrix, int row, int begin, int end,
                 __global const stored *restrict x) {
#if !DOUBLE && !COMPACT
  for (; end - begin > BATCH; begin += BATCH) {
    ZERO_STRIP(batch);
    add_entries(batch, matrix, row, begin, begin + BATCH, x);
    EACH_VECTOR(v) sum[v] += batch[v];
  }
#endif
  add_entries(sum, matrix, row, begin, end, x);
}
