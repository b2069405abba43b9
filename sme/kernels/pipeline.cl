// One term of a recurrence on an FPGA: four kernels that run at once, joined by channels.
// The design is that of Giefers, Staar and Polig (FPL 2016).
//
//   read_matrix ─entries→ prefetch_operands ─operands→ multiply ─products→ update
//        └───────────────────lengths─────────────────────↗
//
// A row's length is sent before its entries, and nothing flows backwards, so no depth deadlocks.

#pragma OPENCL EXTENSION cl_intel_channels : enable

// An entry's weight, and the row of x that it multiplies.
typedef struct {
  vector strip[VECTORS];
  real weight;
} Operand;

typedef struct {
  vector strip[VECTORS];
} Product;

channel int lengths __attribute__((depth(INDEX_DEPTH)));
channel Entry entries __attribute__((depth(INDEX_DEPTH)));
channel Operand operands __attribute__((depth(DATA_DEPTH)));
channel Product products __attribute__((depth(DATA_DEPTH)));

KERNEL read_matrix(int num_rows, __global const int *restrict starts,
                   __global const int *restrict columns, __global const real *restrict values,
                   __global const short *restrict similarity) {
  for (int row = 0; row < num_rows; row++) {
    int begin = starts[row], end = starts[row + 1];
    write_channel_intel(lengths, end - begin);
    for (int place = begin; place < end; place++)
      write_channel_intel(entries, entry_at((Matrix){columns, values, similarity}, row, place));
  }
}

KERNEL prefetch_operands(int num_entries, __global const stored *restrict x) {
  for (int place = 0; place < num_entries; place++) {
    Entry entry = read_channel_intel(entries);
    Operand operand = {.weight = entry.weight};
    EACH_VECTOR(v) operand.strip[v] = fetch(x, entry.column, v);
    write_channel_intel(operands, operand);
  }
}

// A float sum takes several cycles on most FPGAs. So many partial sums circle in a shift register,
// and each is ready when its turn comes again: the loop takes an entry in every cycle.
#define ADDER_CYCLES 8

// One multiplier for each lane. It touches no memory.
KERNEL multiply(int num_rows) {
  for (int row = 0; row < num_rows; row++) {
    int length = read_channel_intel(lengths);
    Product product = {{0}};
    for (int left = length; left > 0; left -= ADDER_CYCLES * BATCH) {
      vector sums[ADDER_CYCLES + 1][VECTORS] = {{0}};
      for (int place = 0; place < min(left, ADDER_CYCLES * BATCH); place++) {
        Operand operand = read_channel_intel(operands);
        EACH_VECTOR(v) sums[ADDER_CYCLES][v] = sums[0][v] + operand.weight * operand.strip[v];
        UNROLLED(k, ADDER_CYCLES) EACH_VECTOR(v) sums[k][v] = sums[k + 1][v];
      }
      UNROLLED(k, ADDER_CYCLES) EACH_VECTOR(v) product.strip[v] += sums[k][v];
    }
    write_channel_intel(products, product);
  }
}

// Only one kernel may read a channel, so this serves both series, which have a source, and
// moments, which have `dots`. With a = 0 it runs alone.
KERNEL update(RUNS, TERM, real d, SOURCE, RESULTS) {
  EACH_RUN(run) {
    Dots sums = {{0}, {0}};
    EACH_ROW(row, run) {
      Product sum = {{0}};
      if (a != 0) sum = read_channel_intel(products);
      recur(sum.strip, THE_TERM, row);
      add_source(sum.strip, d, THE_SOURCE, row);
      store(y, row, sum.strip);
      if (dots) accumulate_dots(&sums, sum.strip, x, row);
      add_to(total, weight, sum.strip, row);
    }
    if (dots) store_dots(dots, term, run, num_runs, &sums);
  }
}

// A binary keeps no record of how it was built, so the host asks.
KERNEL describe(__global uint *restrict answer) {
  answer[0] = SOURCE_DIGEST;
  answer[1] = VECTORS * LANES;
  answer[2] = INDEX_DEPTH;
  answer[3] = DATA_DEPTH;
}
