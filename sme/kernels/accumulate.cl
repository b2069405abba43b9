// The reductions that turn a block into estimates.

// The dot products x·y and y·y of each column over a run, which give two Chebyshev moments.
typedef struct {
  vector mixed[VECTORS], squares[VECTORS];
} Dots;

INLINE void accumulate_dots(Dots *sums, const vector y[VECTORS], __global const stored *x, int row) {
  EACH_VECTOR(v) {
    sums->mixed[v] += y[v] * fetch(x, row, v);
    sums->squares[v] += y[v] * y[v];
  }
}

// What a walk takes from each term: its dot products, and its share of a running sum.
#define RESULTS __global vector *restrict dots, int term, __global stored *restrict total, real weight

// `table` has a row for each run: those of x·y and then those of y·y, one term after another.
INLINE void store_dots(__global vector *table, int term, int run, int num_runs, const Dots *sums) {
  EACH_VECTOR(v) {
    IN_TABLE(table, 2 * term * num_runs + run, v) = sums->mixed[v];
    IN_TABLE(table, (2 * term + 1) * num_runs + run, v) = sums->squares[v];
  }
}

// total[row] += weight · strip
INLINE void add_to(__global stored *total, real weight, const vector strip[VECTORS], int row) {
  if (weight == 0) return;
  vector sum[VECTORS];
  EACH_VECTOR(v) sum[v] = fetch(total, row, v) + weight * strip[v];
  store(total, row, sum);
}

INLINE real dot_of(const vector strip[VECTORS], const vector other[VECTORS]) {
  vector sum = 0;
  EACH_VECTOR(v) sum += strip[v] * other[v];
#if LANES == 1
  return sum;
#else
#if LANES == 16
  JOIN(REAL, 4) quarter = (sum.lo.lo + sum.lo.hi) + (sum.hi.lo + sum.hi.hi);
#elif LANES == 8
  JOIN(REAL, 4) quarter = sum.lo + sum.hi;
#else
  JOIN(REAL, 4) quarter = sum;
#endif
  return (quarter.x + quarter.y) + (quarter.z + quarter.w);
#endif
}
