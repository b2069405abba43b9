// As much of CUDA's driver and of cuSPARSE as the race calls, in the host's memory.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_MAJOR = 2, CSR_ALG3 = 12, INVALID = 3, NOT_SUPPORTED = 10 };
typedef struct {
  int *starts, *columns;
  float *values;
} Csr;
typedef struct {
  int64_t rows, columns, row_step, column_step;
  float *values;
} Dense;

#define DOES_NOTHING(name) int name(void) { return 0; }
DOES_NOTHING(cuInit)
DOES_NOTHING(cuDeviceGetByPCIBusId)
DOES_NOTHING(cuDevicePrimaryCtxRetain)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuCtxSynchronize)
DOES_NOTHING(cusparseCreate)
DOES_NOTHING(cusparseSpMM_preprocess)

int cuMemAlloc_v2(void **pointer, size_t size) { return !(*pointer = malloc(size)); }
int cuMemFree_v2(void *pointer) { return free(pointer), 0; }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cusparseDestroySpMat(Csr *matrix) { return free(matrix), 0; }
int cusparseDestroyDnMat(Dense *matrix) { return free(matrix), 0; }

int cusparseCreateCsr(Csr **made, int64_t rows, int64_t width, int64_t entries, int *starts,
                      int *columns, float *values, int starts_type, int columns_type, int base,
                      int type) {
  *(*made = malloc(sizeof(Csr))) = (Csr){starts, columns, values};
  return starts[rows] == entries && starts_type == 2 && columns_type == 2 && !base ? 0 : INVALID;
}

int cusparseCreateDnMat(Dense **made, int64_t rows, int64_t columns, int64_t leading, float *values,
                        int type, int order) {
  int by_rows = order == ROW_MAJOR;
  *made = malloc(sizeof(Dense));
  **made = (Dense){rows, columns, by_rows ? leading : 1, by_rows ? 1 : leading, values};
  return leading >= (by_rows ? columns : rows) ? 0 : INVALID;
}

#define PRODUCT \
  void *handle, int turn_a, int turn_x, float *alpha, Csr *a, Dense *x, float *beta, Dense *y, \
      int type, int algorithm
#define AT(matrix, i, j) matrix->values[(i) * matrix->row_step + (j) * matrix->column_step]

int cusparseSpMM_bufferSize(PRODUCT, size_t *size) {
  *size = 0;
  return algorithm == CSR_ALG3 && x->row_step == 1 ? NOT_SUPPORTED : 0;
}

int cusparseSpMM(PRODUCT, void *workspace) {
  for (int64_t i = 0; i < y->rows; i++)
    for (int64_t j = 0; j < y->columns; j++) {
      float sum = 0;
      for (int k = a->starts[i]; k < a->starts[i + 1]; k++)
        sum += a->values[k] * AT(x, a->columns[k], j);
      AT(y, i, j) = *alpha * sum + (*beta ? *beta * AT(y, i, j) : 0);
    }
  return 0;
}
