// Reading and writing a strip of a block.
//
// A COMPACT block holds bfloat16, the upper half of a float. Two neighbouring vectors share one
// vector of words, so that a shift or a mask unpacks each. All arithmetic is in float.

#if COMPACT
typedef OF_LANES(uint) stored;
#else
typedef vector stored;
#endif
#define STORED_VECTORS (VECTORS >> COMPACT)

// Where this work-item's strip of a row starts.
INLINE size_t strip_of(size_t row) { return (row * STRIPS + own_strip()) * STORED_VECTORS; }

// Vector v of this work-item's strip of a row.
INLINE vector fetch(__global const stored *block, size_t row, int v) {
  stored found = block[strip_of(row) + (v >> COMPACT)];
#if COMPACT
  return JOIN(as_, OF_LANES(float))(v % 2 ? found & 0xFFFF0000 : found << 16);
#else
  return found;
#endif
}

#if COMPACT
// The upper half is the nearest bfloat16. Ties go to the even one, or sums of ±1 would drift.
INLINE stored rounded(vector value) {
  stored bits = JOIN(as_, OF_LANES(uint))(value);
  return bits + 0x7FFF + (bits >> 16 & 1);
}
#endif

INLINE void store(__global stored *block, size_t row, const vector strip[VECTORS]) {
  UNROLLED(v, STORED_VECTORS) {
#if COMPACT
    block[strip_of(row) + v] = rounded(strip[2 * v]) >> 16 | (rounded(strip[2 * v + 1]) & 0xFFFF0000);
#else
    block[strip_of(row) + v] = strip[v];
#endif
  }
}

// A table has a block's columns, and is never compact. This is vector v of the strip of a row.
#define IN_TABLE(table, row, v) (table)[((size_t)(row) * STRIPS + own_strip()) * VECTORS + (v)]

// Start to load a strip. OpenCL's own prefetch() does nothing on PoCL, and the compilers for GPUs
// refuse the builtin.
INLINE void prefetch_strip(__global const stored *block, size_t row) {
#if PREFETCH && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
  UNROLLED(v, STORED_VECTORS) __builtin_prefetch(block + strip_of(row) + v);
#endif
}
