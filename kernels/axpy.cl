// The vector updates of a recurrence, on a strip held in registers.

// A block that is only read: packed probes, or else dense.
typedef struct {
  __global const uint *probes;
  __global const vector *dense;
} Source;

INLINE Source dense(__global const vector *block) { return (Source){0, block}; }

INLINE vector load(Source source, int row, int v) {
  return source.probes ? unpack(source.probes, row, v) : source.dense[strip_of(row) + v];
}

// sum += factor · source[row]. With a factor of 0 the source is not read, and may be unset.
INLINE void axpy(vector sum[VECTORS], real factor, Source source, int row) {
  if (factor != 0) EACH_VECTOR(v) sum[v] += factor * load(source, row, v);
}

INLINE void store(__global vector *block, size_t row, const vector strip[VECTORS]) {
  EACH_VECTOR(v) block[strip_of(row) + v] = strip[v];
}
