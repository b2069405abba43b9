// One strip of one row of the product of a CSR matrix and a block.

// Long rows are summed in batches of this many entries. A plain float32 sum of the 2,000 equal
// terms in a row of a clique is off by 1e-5, and a long series multiplies that.
#define BATCH 64

typedef struct {
  __global const int *columns;  // null: entry e is in column e. Padded by PREFETCH entries
  __global const real *values;  // null: every entry is 1
  __global const short *scale;  // the product is taken with 2^-scale · A · 2^scale
} Matrix;

// The entry of 2^-scale · A · 2^scale.
INLINE real similar(real entry, __global const short *scale, int row, int column) {
  return scale ? entry * power_of_two(scale[column] - scale[row]) : entry;
}

// sum += Σ A[row, j] · x[j], over the matrix's entries from `begin` to `end`.
INLINE void spmm(vector sum[VECTORS], Matrix matrix, int row, int begin, int end,
                 __global const vector *restrict x) {
  for (int entry = begin; entry < end;) {
    vector batch[VECTORS];
    EACH_VECTOR(v) batch[v] = 0;
    for (int stop = entry + min(end - entry, BATCH); entry < stop; entry++) {
      if (PREFETCH) prefetch_strip(x, matrix.columns[entry + PREFETCH]);
      int column = matrix.columns ? matrix.columns[entry] : entry;
      real weight = similar(matrix.values ? matrix.values[entry] : 1, matrix.scale, row, column);
      EACH_VECTOR(v) batch[v] += weight * x[strip_of(column) + v];
    }
    EACH_VECTOR(v) sum[v] += batch[v];
  }
}
