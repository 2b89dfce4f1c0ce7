#include <omp.h>

int sum_of_thread_numbers() {
  int sum = 0;
#pragma omp parallel num_threads(4) reduction(+ : sum)
  sum += omp_get_thread_num();
  return sum;
}
