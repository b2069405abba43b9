// How a block of vectors lies in memory, and which part of it a work-item owns.
//
// A block is a row-major matrix. Each row is cut into STRIPS strips of VECTORS vectors of LANES
// numbers of type REAL. A work-item owns one strip of a run of rows. The host sets these four
// names, and they make the layout:
//
//   CPU  one strip, so a whole row sits in SIMD registers; long runs of rows
//   GPU  many strips of one short vector, so neighbouring work-items read neighbouring
//        addresses; runs of one row; hub rows split into segments (SEGMENT > 0)
//   FPGA one strip, as wide as the pipeline; a single work-item takes every run (TASKS)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Without AVX-512, clang warns that a 64-byte vector changes a function's calling convention. All
// of a program is compiled together, so no caller can disagree.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
#define EACH_VECTOR(v) UNROLLED(v, VECTORS)
#define ZERO_STRIP(name) \
  vector name[VECTORS]; \
  EACH_VECTOR(v) name[v] = 0

#if LANES == 1
#define OF_LANES(type) type
#else
#define OF_LANES(type) JOIN(type, LANES)
#endif

typedef REAL real;
typedef OF_LANES(REAL) vector;

// The first arguments of a kernel. Run r is the rows from runs[r] up to runs[r + 1].
#define RUNS int num_runs, __global const int *restrict runs
#define EACH_ROW(row, run) for (int row = runs[run], stop = runs[run + 1]; row < stop; row++)

#if TASKS
#define KERNEL __attribute__((max_global_work_dim(0))) __kernel void
#define EACH_RUN(run) for (int run = 0; run < num_runs; run++)
INLINE int own_strip(void) { return 0; }
#else
#define KERNEL __kernel void
// A work-item has one run, or none if it only fills a work-group.
#define EACH_RUN(run) for (int run = own_run(); run < num_runs; run = num_runs)
INLINE int own_run(void) { return get_global_id(0) / STRIPS; }
INLINE int own_strip(void) { return get_global_id(0) % STRIPS; }
#endif

// Row i of a block stands for its numbers times 2^scale[i]. A null scale is all zeros.
INLINE int exponent_of(__global const short *scale, int row) { return scale ? scale[row] : 0; }

// 2^exponent, or 0 below the normal range. Exact, and much cheaper than ldexp.
INLINE real power_of_two(int exponent) {
#if DOUBLE
  return as_double((long)clamp(exponent + 1023, 0, 2046) << 52);
#else
  return as_float(clamp(exponent + 127, 0, 254) << 23);
#endif
}
