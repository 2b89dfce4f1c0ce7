#include <omp.h>

int sum_of_thread_numbers();

int main() {
  int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
  sum += omp_get_thread_num();
  return sum == 3 && sum_of_thread_numbers() == 6 ? 0 : 1;
}
