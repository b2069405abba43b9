// The reductions that turn a block into estimates.

// sum += strip · other[row], lane by lane.
INLINE void accumulate(vector sum[VECTORS], const vector strip[VECTORS], Source other, int row) {
  EACH_VECTOR(v) sum[v] += strip[v] * load(other, row, v);
}

INLINE void accumulate_squares(vector sum[VECTORS], const vector strip[VECTORS]) {
  EACH_VECTOR(v) sum[v] += strip[v] * strip[v];
}

// The dot products x·y and y·y of each column over a run, which give two Chebyshev moments.
typedef struct {
  vector mixed[VECTORS], squares[VECTORS];
} Dots;

INLINE void accumulate_dots(Dots *sums, const vector y[VECTORS], Source x, int row) {
  accumulate(sums->mixed, y, x, row);
  accumulate_squares(sums->squares, y);
}

// `table` has two rows for each run, and holds the runs of one term after another.
INLINE void store_dots(__global vector *table, int term, int run, int num_runs, const Dots *sums) {
  size_t place = 2 * ((size_t)term * num_runs + run);
  store(table, place, sums->mixed);
  store(table, place + 1, sums->squares);
}

// The sum of all the numbers in a strip.
INLINE real total_of(const vector strip[VECTORS]) {
  vector sum = 0;
  EACH_VECTOR(v) sum += strip[v];
#if LANES == 16
  JOIN(REAL, 4) quarter = (sum.lo.lo + sum.lo.hi) + (sum.hi.lo + sum.hi.hi);
#elif LANES == 8
  JOIN(REAL, 4) quarter = sum.lo + sum.hi;
#else
  JOIN(REAL, 4) quarter = sum;
#endif
  return (quarter.x + quarter.y) + (quarter.z + quarter.w);
}
