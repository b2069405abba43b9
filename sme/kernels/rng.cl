// Rademacher probes from xorshift64* (Vigna 2016), one output bit for each entry.
//
// The state is a hash of (key, node, column / 64), so an entry never depends on how the work
// is divided. Probes are stored packed: 16 entries to a word, each -1, 0 or 1 in two bits.

#define PACKED_ENTRIES 16
#define PACKED_WORDS ((STRIPS * VECTORS * LANES + PACKED_ENTRIES - 1) / PACKED_ENTRIES)

// The `count` columns from `first`. With colours, a row is 0 but in its colour.
#define PROBES \
  ulong key, __global const long *restrict nodes, __global const int *restrict colours, int first, \
  int count

// The output function of SplitMix64 (Steele, Lea and Flood 2014).
INLINE ulong scramble(ulong x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBUL;
  return x ^ (x >> 31);
}

INLINE ulong xorshift64star(ulong state) {
  state ^= state >> 12;
  state ^= state << 25;
  state ^= state >> 27;
  return state * 2685821657736338717UL;
}

// Bit b is set where the node's entry in column 64 * group + b is -1.
INLINE ulong sign_bits(ulong key, uint node, uint group) {
  ulong state = scramble(key + upsample(node, group) * 0x9E3779B97F4A7C15UL);
  return xorshift64star(max(state, 1UL));  // zero is the generator's fixed point
}

INLINE bool is_negative(ulong key, uint node, uint column) {
  return sign_bits(key, node, column / 64) >> column % 64 & 1;
}

// Move bit b of a 16-bit number to bit 2b.
INLINE uint spread(uint bits) {
  bits = (bits | bits << 8) & 0x00FF00FF;
  bits = (bits | bits << 4) & 0x0F0F0F0F;
  bits = (bits | bits << 2) & 0x33333333;
  return (bits | bits << 1) & 0x55555555;
}

// A node's entries in the 16 columns from `first`: ±1 where `present` has a bit, and else 0.
INLINE uint rademacher(ulong key, uint node, uint first, uint present) {
  if (!present) return 0;
  uint offset = first % 64;
  ulong negative = sign_bits(key, node, first / 64) >> offset;
  if (offset > 64 - PACKED_ENTRIES) negative |= sign_bits(key, node, first / 64 + 1) << (64 - offset);
  return spread(present) | spread(negative & present) << 1;
}

// The shift that brings each of a word's entries to the two top bits.
__constant int TO_TOP[PACKED_ENTRIES] = {30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0};

// Vector v of this work-item's strip of a row of packed probes.
INLINE vector unpack(__global const uint *probes, size_t row, int v) {
  int column = (own_strip() * VECTORS + v) * LANES;
  int word = probes[row * PACKED_WORDS + column / PACKED_ENTRIES] >> column % PACKED_ENTRIES * 2;
#if LANES == 1
  return word << TO_TOP[0] >> 30;
#else
  return JOIN(convert_, OF_LANES(REAL))((OF_LANES(int))word << OF_LANES(vload)(0, TO_TOP) >> 30);
#endif
}
