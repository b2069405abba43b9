// Some rows of the product of a dense matrix and a block.

// So many rows share each load of x. Their sums fill 24 of AVX-512's 32 registers.
#define TILE (VECTORS <= 2 ? 8 : VECTORS <= 4 ? 6 : VECTORS <= 8 ? 3 : 1)
#define EACH_IN_TILE(t) UNROLLED(t, TILE)

// product[row] = Σ A[row, j] · x[j], for the rows from `first` to `stop` of a square matrix.
// One batch of x stays in the cache while all the tiles use it.
INLINE void gemm(__global stored *restrict product, __global const real *matrix,
                 __global const short *scale, int size, int first, int stop,
                 __global const stored *restrict x) {
  for (int begin = 0; begin < size; begin += BATCH) {
    for (int tile = first; tile < stop; tile += TILE) {
      vector sums[TILE][VECTORS];
      EACH_IN_TILE(t) EACH_VECTOR(v) sums[t][v] = 0;
      for (int column = begin; column < min(begin + BATCH, size); column++) {
        EACH_IN_TILE(t) {
          int row = min(tile + t, stop - 1);
          real weight = similar(matrix[(size_t)row * size + column], scale, row, column);
          EACH_VECTOR(v) sums[t][v] += weight * fetch(x, column, v);
        }
      }
      EACH_IN_TILE(t) if (tile + t < stop) {
        axpy(sums[t], begin > 0, dense(product), tile + t);
        store(product, tile + t, sums[t]);
      }
    }
  }
}
